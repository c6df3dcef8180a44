package io.jrxe.internal.link.epoll;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import io.jrxe.internal.link.BackgroundThread;
import io.jrxe.internal.spi.Link;
import io.netty.channel.IoRegistration;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.unix.FileDescriptor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** An eventfd that wakes a link's background thread, so that whoever writes it gets the engine run with no further hand-over. */
public final class EventFdWatch {
    private static final ByteBuffer ONE =
            ByteBuffer.allocateDirect(Long.BYTES).order(ByteOrder.nativeOrder()).putLong(0, 1);

    /** An answer, and the next write, are likely to come sooner than a thread can sleep and wake. Row: {@code run lat-two}. */
    private static final long AWAKE_NS = MICROSECONDS.toNanos(100);

    private final BackgroundThread background;
    private final FileDescriptor eventFd;
    private @Nullable IoRegistration registration;

    /** It takes the descriptor over. The handler is called after each write, or once for several, with no lock held. */
    public EventFdWatch(Link link, int descriptor, Runnable handler) {
        background = ((EpollLink) link).background;
        eventFd = new FileDescriptor(descriptor);
        background.execute(() -> {
            try {
                registration = background.sleeper.register(LinuxSockets.handle(eventFd, () -> {
                    handler.run();
                    background.stayAwake(AWAKE_NS);
                }));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            registration.submit(EpollIoOps.EPOLLIN.with(EpollIoOps.EPOLLET)); // so it need never be read
        });
    }

    /** Not after {@link #close}. */
    public void signal() {
        try {
            eventFd.write(ONE, 0, Long.BYTES);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Before the link closes. The handler may be called once more. */
    public void close() {
        background.execute(() -> {
            if (registration != null) {
                registration.cancel();
            }
            LinuxSockets.close(eventFd);
        });
    }
}
