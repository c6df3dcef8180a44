package io.jrxe.uverbs.abi;

import java.nio.ByteBuffer;

/** One write to {@code uverbs0}, taken apart, and its answer in the making. */
public final class VerbsRequest {
    public final VerbsCommand command;
    public final Struct in;
    /** Of an extended command, the part that the plain one has too. */
    public final Struct out;

    public final Struct providerOut;

    private final ByteBuffer written;
    private final int providerOffset;
    private final Struct wholeOut;
    private final int outLength;
    private Answer answer;

    public VerbsRequest(ByteBuffer written) {
        this.written = written;
        Struct header = new Struct(Layout.VERBS_HEADER, written, 0);
        command = VerbsCommand.of(header.getInt("command"));
        wholeOut = new Struct(command.answer);
        out = wholeOut.has("base") ? wholeOut.nested("base") : wholeOut;
        providerOut = new Struct(command.providerAnswer);
        int start = Layout.VERBS_HEADER.size;
        long address;
        long providerRoom;
        if ((command.number & VerbsCommand.EXTENDED) == 0) {
            Errno.EINVAL.unless(
                    header.get("in_words") * Integer.BYTES == written.limit(), "in_words is not the length");
            in = new Struct(command.request, written, start);
            address = in.has("response") ? in.get("response") : 0;
            outLength = command.answer.size;
            providerRoom = header.get("out_words") * Integer.BYTES - outLength;
        } else {
            Struct extension = new Struct(Layout.EXTENDED_HEADER, written, start);
            start += Layout.EXTENDED_HEADER.size;
            long words = header.get("in_words") + extension.get("provider_in_words");
            Errno.EINVAL.unless(start + words * Long.BYTES == written.limit(), "in_words is not the length");
            in = new Struct(command.request, written, start);
            address = extension.get("response");
            // Libraries of other ages have shorter and longer answers.
            outLength = header.getInt("out_words", 0, Answer.MAX_BYTES / 2 / Long.BYTES) * Long.BYTES;
            Errno.ENOSPC.unless(
                    outLength >= command.answer.offset("response_length") + Integer.BYTES,
                    "there is no room for the answer");
            wholeOut.set("response_length", Math.min(outLength, command.answer.size));
            providerRoom = extension.get("provider_out_words") * Long.BYTES;
        }
        Errno.ENOSPC.unless(providerRoom >= command.providerAnswer.size, "there is no room for the answer");
        providerOffset = start + command.request.size;
        answer = new Answer(address, ByteBuffer.allocate(outLength + command.providerAnswer.size));
    }

    /** All of an extended command's answer. */
    public Struct extendedOut() {
        return wholeOut;
    }

    public Struct providerIn(Layout layout) {
        return new Struct(layout, written, providerOffset);
    }

    /** For a command that has no answer but this. */
    public void answerAt(long address, Struct instead) {
        answer = new Answer(address, instead.bytes());
    }

    public Answer answer() {
        return new Answer(
                answer.address(),
                answer.bytes()
                        .put(0, wholeOut.bytes(), 0, Math.min(outLength, command.answer.size))
                        .put(outLength, providerOut.bytes(), 0, command.providerAnswer.size));
    }
}
