package io.jrxe.uverbs.verbs;

import io.jrxe.internal.queue.Cqe;
import io.jrxe.uverbs.abi.Errno;
import io.jrxe.uverbs.abi.Layout;
import io.jrxe.uverbs.abi.Struct;
import io.jrxe.uverbs.abi.VerbsCommand;
import io.jrxe.uverbs.abi.VerbsRequest;
import io.jrxe.uverbs.file.Call;
import io.jrxe.uverbs.ring.Doorbells;
import io.jrxe.uverbs.ring.SharedRing;
import io.jrxe.verbs.AsyncEvent;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.WorkOpcode;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A completion queue, whose entries go straight into a ring that the program polls. */
final class UserCq extends UserObject {
    private static final Layout ENTRY = Layout.COMPLETION;
    private static final int ID = ENTRY.offset("wr_id"),
            STATUS = ENTRY.offset("status"),
            OPCODE = ENTRY.offset("opcode");
    private static final int LENGTH = ENTRY.offset("byte_len"), EXTRA = ENTRY.offset("ex"), QP = ENTRY.offset("qp_num");
    private static final int SOURCE_QP = ENTRY.offset("src_qp"),
            FLAGS = ENTRY.offset("wc_flags"),
            SL = ENTRY.offset("sl");
    private static final byte[] BLANK =
            new Struct(ENTRY).set("port_num", 1).bytes().array();
    private static final int GRH = 1, WITH_IMMEDIATE = 1 << 1, WITH_INVALIDATE = 1 << 3;
    /** A RoCE datagram's service level tells its IP version, and UCX needs that. */
    private static final byte IPV6_PACKET = 1, IPV4_PACKET = 2;

    private final @Nullable EventPipe channel;
    private final EventPipe.Source completionEvents;
    private final EventPipe.Source asyncEvents;

    // Guarded by the lane lock.
    private SharedRing ring;
    private int producer;
    private boolean overrun;

    UserCq(VerbsContext context, int handle, Call call, VerbsRequest request) {
        super(context, handle, List.of());
        Struct in = request.in;
        in.getInt("comp_vector", 0, 0);
        if (request.command == VerbsCommand.EX_CREATE_CQ) {
            Errno.EINVAL.unless(!in.isSet("comp_mask"), "comp_mask is not 0");
            Errno.EOPNOTSUPP.unless(!in.isSet("flags"), "there are no timestamps, and an overrun cannot be ignored");
        }
        channel = in.getInt("comp_channel") < 0 ? null : call.otherFile(EventPipe.class);
        Errno.EBADF.unless(
                channel == null || channel.isChannelOf(context), "comp_channel is no channel of this context");
        completionEvents = new EventPipe.Source(in.get("user_handle"));
        asyncEvents = new EventPipe.Source(in.get("user_handle"));
        ring = newRing(in);
        context.doorbells.setState(handle, Doorbells.IS_CQ);
        request.out.set("cq_handle", handle);
        describe(request);
    }

    /** Under the lane lock. Returns false if the queue has overrun. */
    boolean add(Cqe entry) {
        int next = ring.after(producer);
        if (!overrun && next == ring.consumer()) {
            overrun = true;
            context.shared.note("a completion queue overran its " + ring.capacity() + " entries");
            context.asyncEvents().post(asyncEvents, AsyncEvent.Type.CQ_ERROR);
        }
        if (!overrun) {
            write(entry, ring.bytes, ring.offsetOf(producer));
            ring.setProducer(next);
            producer = next;
        }
        if (channel != null
                && context.doorbells.disarm(
                        handle, entry.solicited || entry.status != CompletionStatus.SUCCESS || overrun)) {
            channel.postCompletion(completionEvents);
        }
        return !overrun;
    }

    /** The provider polls no more until it has the new ring. */
    void resize(VerbsRequest request) {
        SharedRing old = ring;
        SharedRing resized = newRing(request.in);
        try {
            context.lane.run(() -> {
                Errno.EINVAL.unless(
                        old.distance(old.consumer(), producer) <= request.in.get("cqe"),
                        "the queue holds more entries than that");
                producer = resized.takeOver(old, old.consumer(), producer);
                ring = resized;
            });
        } finally {
            context.rings.free(ring.equals(old) ? resized : old);
        }
        describe(request);
    }

    void countEvents(Struct out) {
        out.set("comp_events_reported", completionEvents.count()).set("async_events_reported", asyncEvents.count());
    }

    @Override
    void close() {
        context.doorbells.setState(handle, 0);
        context.rings.free(ring);
        context.asyncEvents().withdraw(asyncEvents);
        if (channel != null) {
            channel.withdraw(completionEvents);
        }
    }

    private SharedRing newRing(Struct in) {
        return context.rings.allocate(in.getInt("cqe", 1, DeviceAttributes.MAX_COMPLETIONS), ENTRY.size);
    }

    private void describe(VerbsRequest request) {
        request.out.set("cqe", ring.capacity());
        ring.describe(request.providerOut.nested("mi"));
    }

    private static void write(Cqe entry, ByteBuffer bytes, int at) {
        bytes.put(at, BLANK)
                .putLong(at + ID, entry.id)
                .putInt(at + STATUS, entry.status.code())
                .putInt(at + OPCODE, codeOf(entry.opcode))
                .putInt(at + LENGTH, (int) entry.length)
                .putInt(at + QP, entry.qpNumber);
        int flags = 0;
        if (entry.hasImmediate) {
            flags = WITH_IMMEDIATE;
            bytes.putInt(at + EXTRA, SendRing.bigEndian(entry.immediateOrKey));
        } else if (entry.hasInvalidatedKey) {
            flags = WITH_INVALIDATE;
            bytes.putInt(at + EXTRA, entry.immediateOrKey);
        }
        if (entry.source != null) {
            flags |= GRH;
            bytes.putInt(at + SOURCE_QP, entry.sourceQp)
                    .put(at + SL, entry.source.isIpv4() ? IPV4_PACKET : IPV6_PACKET);
        }
        bytes.putInt(at + FLAGS, flags);
    }

    /** As {@code ibv_wc_opcode}. */
    private static int codeOf(WorkOpcode opcode) {
        return switch (opcode) {
            case SEND -> 0;
            case WRITE -> 1;
            case READ -> 2;
            case COMPARE_AND_SWAP -> 3;
            case FETCH_AND_ADD -> 4;
            case BIND_WINDOW, FAST_REGISTER -> 5;
            case INVALIDATE -> 6;
            case FLUSH -> 8;
            case ATOMIC_WRITE -> 9;
            case RECEIVE -> 128;
            case RECEIVE_WRITE_IMMEDIATE -> 129;
        };
    }
}
