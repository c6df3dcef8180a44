package io.jrxe.uverbs.abi;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/** One write to {@code rdma_cm}, taken apart, and its answer in the making. */
public final class CmRequest {
    /** Older libraries lack this much of the end of some structures, which tells only of what we do not have. */
    private static final int LATER_BYTES = 12;

    public final CmCommand command;
    public final Struct in;
    public final Struct out;
    /** What the command points to. */
    public final ByteBuffer attached;

    private final int room;

    public CmRequest(ByteBuffer written) {
        Struct header = new Struct(Layout.CM_HEADER, written, 0);
        command = CmCommand.of(header.getInt("cmd"));
        int start = Layout.CM_HEADER.size;
        int length = header.getInt("in", least(command.request), written.limit() - start);
        in = new Struct(
                command.request,
                ByteBuffer.allocate(command.request.size)
                        .put(0, written, start, Math.min(length, command.request.size)),
                0);
        attached =
                written.slice(start + length, written.limit() - start - length).order(ByteOrder.nativeOrder());
        out = new Struct(command.answer);
        room = Math.min(header.getInt("out"), command.answer.size);
        Errno.ENOSPC.unless(room >= least(command.answer), "there is no room for the answer");
    }

    public Answer answer() {
        return new Answer(room == 0 ? 0 : in.get("response"), out.bytes().limit(room));
    }

    private static int least(Layout layout) {
        boolean hasGrown = List.of(Layout.CONNECT, Layout.ACCEPT, Layout.EVENT, Layout.ROUTE)
                .contains(layout);
        return layout.size - (hasGrown ? LATER_BYTES : 0);
    }
}
