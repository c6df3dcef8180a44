package io.jrxe.uverbs.file;

import static io.jrxe.internal.runtime.Logging.LOG;

import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.runtime.Descriptors;
import io.jrxe.uverbs.abi.Answer;
import io.jrxe.uverbs.abi.Errno;
import io.jrxe.uverbs.abi.Layout;
import io.jrxe.uverbs.abi.Struct;
import io.jrxe.verbs.RdmaException;
import io.netty.channel.IoEvent;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoRegistration;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.channel.unix.FileDescriptor;
import io.netty.channel.unix.Socket;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The run's Unix socket. Each connection is one open file, which ends with it, and each call is a socket of its own that
 * comes over that connection. One thread serves all, and never waits for a program.
 */
public final class FileServer {
    private static final int BACKLOG = 4096;
    /** What Netty needs to accept. */
    private static final int PEER_ADDRESS_BYTES = 26;

    private final IoEventLoop loop;
    private final Opener opener;
    private final Consumer<String> notes;
    private final Socket listener = Socket.newSocketDomain();
    private final ByteBuffer scratch = ByteBuffer.allocateDirect(Layout.REPLY.size + Answer.MAX_BYTES);
    private final Set<Connection> connections = new LinkedHashSet<>();
    private final Map<Long, OpenFile> files = new HashMap<>();
    private final RandomGenerator tokens = new SecureRandom();
    private final Watch listening;

    /** Makes the file that a connection's first call asks for. */
    public interface Opener {
        OpenFile open(Call call) throws IOException;
    }

    /** On the loop, like all of its methods. The notes hear why a command was refused. */
    public FileServer(IoEventLoop loop, Path path, Opener opener, Consumer<String> notes) throws IOException {
        this.loop = loop;
        this.opener = opener;
        this.notes = notes;
        try (Cleanup cleanup = new Cleanup()) {
            cleanup.add(() -> Descriptor.close(listener));
            listener.bind(new DomainSocketAddress(path.toString()));
            listener.listen(BACKLOG);
            listening = new Watch(listener, this::accept);
            cleanup.dismiss();
        }
    }

    /** Releases every file, as if all the programs had ended. */
    public void close() {
        listening.close();
        Cleanup.forEach(List.copyOf(connections), Connection::close);
    }

    private void accept() {
        try {
            int descriptor = listener.accept(new byte[PEER_ADDRESS_BYTES]);
            if (descriptor >= 0) {
                connections.add(new Connection(new Socket(descriptor)));
            }
        } catch (IOException e) {
            LOG.log(Level.WARNING, "A program cannot open the device: " + e.getMessage());
        }
    }

    private final class Connection {
        private final Socket socket;
        private final Watch watch;
        private final long token = tokens.nextLong();
        private @Nullable OpenFile file;

        Connection(Socket socket) {
            this.socket = socket;
            watch = new Watch(socket, this::onReadable);
        }

        void close() {
            connections.remove(this);
            files.remove(token);
            watch.close();
            if (file != null) {
                file.release();
            }
        }

        /** One call at a time, so that no program keeps the others waiting. */
        private void onReadable() {
            int descriptor;
            try {
                descriptor = socket.recvFd();
            } catch (IOException reset) {
                descriptor = -1;
            }
            if (descriptor < 0) {
                close();
            } else if (descriptor > 0) {
                Socket caller = new Socket(descriptor);
                try {
                    serve(caller);
                } catch (IOException callerEnded) {
                    // Its files end too.
                } finally {
                    Descriptor.close(caller);
                }
            } else if (file != null) {
                file.onFailedCall();
            }
        }

        private void serve(Socket caller) throws IOException {
            Call call = null;
            Struct reply = new Struct(Layout.REPLY);
            Answer answer = Answer.none();
            try {
                call = new Call(caller, scratch.clear(), files);
                answer = file == null ? open(call) : file.execute(call);
            } catch (IOException | RuntimeException | OutOfMemoryError e) {
                reply.set("error", explain(call, e).number);
            }
            reply.set("address", answer.address()).set("length", answer.bytes().remaining());
            scratch.clear().put(reply.bytes()).put(answer.bytes());
            caller.write(scratch, 0, scratch.position());
        }

        private Answer open(Call call) throws IOException {
            try {
                Descriptors.requireHeadroom(); // for the calls of the files that are open
            } catch (RdmaException e) {
                throw Errno.ENFILE.because("the JVM has " + e.getMessage());
            }
            file = opener.open(call);
            files.put(token, file);
            return new Answer(token, ByteBuffer.allocate(0));
        }

        private Errno explain(@Nullable Call call, Throwable thrown) {
            Errno errno = Errno.of(thrown);
            if (errno == null) {
                LOG.log(Level.ERROR, call + " failed inside the device", thrown);
                return thrown instanceof OutOfMemoryError ? Errno.ENOMEM : Errno.EIO;
            } else if (!Errno.ROUTINE.equals(thrown.getMessage())) {
                notes.accept(call + ": " + errno + ": " + thrown.getMessage());
            }
            return errno;
        }
    }

    /** A socket on the loop. */
    private final class Watch implements EpollIoHandle {
        private final Socket socket;
        private final Runnable onReadable;
        private final IoRegistration registration;

        Watch(Socket socket, Runnable onReadable) {
            this.socket = socket;
            this.onReadable = onReadable;
            registration = loop.register(this).syncUninterruptibly().getNow();
            registration.submit(EpollIoOps.EPOLLIN);
        }

        @Override
        public FileDescriptor fd() {
            return socket;
        }

        @Override
        public void handle(IoRegistration ready, IoEvent event) {
            try {
                onReadable.run();
            } catch (RuntimeException | OutOfMemoryError e) {
                LOG.log(Level.ERROR, "A program's file failed inside the device", e);
            }
        }

        @Override
        public void close() {
            registration.cancel();
            Descriptor.close(socket);
        }
    }
}
