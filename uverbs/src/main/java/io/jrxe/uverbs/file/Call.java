package io.jrxe.uverbs.file;

import static java.util.Objects.requireNonNull;

import io.jrxe.uverbs.abi.Errno;
import io.jrxe.uverbs.abi.Layout;
import io.jrxe.uverbs.abi.Struct;
import io.netty.channel.unix.Socket;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;

/** One call of the preloaded library. All of it has been sent before it is seen, so nothing here waits. */
public final class Call {
    private static final CallKind[] KINDS = CallKind.values();

    public final CallKind kind;
    /** They are not valid beyond the call. */
    public final ByteBuffer bytes;

    private final Socket socket;
    private final Struct header;
    private final Map<Long, OpenFile> files;
    private String name;

    Call(Socket socket, ByteBuffer scratch, Map<Long, OpenFile> files) throws IOException {
        this.socket = socket;
        this.files = files;
        int start = Layout.CALL.size;
        Errno.EINVAL.unless(socket.read(scratch, 0, start) == start, "a call has no header");
        header = new Struct(Layout.CALL, scratch, 0);
        kind = KINDS[header.getInt("kind", 0, KINDS.length - 1)];
        name = kind.name();
        int length = header.getInt("length", 0, scratch.capacity() - start);
        Errno.EINVAL.unless(
                length == 0 || socket.read(scratch, start, start + length) == length, "a call is cut short");
        bytes = scratch.slice(start, length);
    }

    /** Names it in messages. */
    public void setCommand(Enum<?> command) {
        name = command.name();
    }

    /** The next of the descriptors that came with it. It does not block, and is the caller's to close. */
    public int takeDescriptor() throws IOException {
        int descriptor = socket.recvFd();
        Errno.ENFILE.unless(descriptor > 0, "a descriptor did not arrive");
        return descriptor;
    }

    /** The second file that the command needs. Only a process that has it open knows its token. */
    public <T extends OpenFile> T otherFile(Class<T> type) {
        OpenFile other = files.get(header.get("other_token"));
        if (header.isSet("other_errno")) {
            throw Errno.of(header.getInt("other_errno"))
                    .because("the program lacks the descriptor or the memory that it needs");
        }
        Errno.EINVAL.unless(type.isInstance(other), "a descriptor is of the wrong kind");
        return requireNonNull(type.cast(other));
    }

    /** The number by which the program knows {@link #otherFile}. */
    public int otherNumber() {
        return header.getInt("other_fd");
    }

    /** How many regions its process had asked for by then. */
    public long registrations() {
        return header.get("registrations");
    }

    @Override
    public String toString() {
        return name;
    }
}
