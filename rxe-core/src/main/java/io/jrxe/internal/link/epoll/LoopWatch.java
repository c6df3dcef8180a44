package io.jrxe.internal.link.epoll;

import io.jrxe.internal.link.IoSleeper;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.spi.Link.Watcher;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoRegistration;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.unix.FileDescriptor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Whom a readable socket wakes: the background thread, an event loop, both or neither. The lane lock guards it, and its monitor what concerns the background thread. */
final class LoopWatch {
    private final FileDescriptor gate;
    private @Nullable IoRegistration onBackground;
    private @Nullable IoEventLoop loop;
    private @Nullable IoRegistration onLoop;
    private boolean wakesBackground;
    private boolean wakesLoop;
    private boolean closed;

    LoopWatch(FileDescriptor gate) {
        this.gate = gate;
    }

    /** On the background thread, which may be serving other lanes by now. */
    synchronized void register(IoSleeper background, Link.Reader reader) {
        try {
            if (!closed) {
                onBackground = background.register(LinuxSockets.handle(gate, reader::onReadable));
                submit(onBackground, wakesBackground);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Nullable
    IoEventLoop loop() {
        return loop;
    }

    synchronized void follow(Watcher watcher) {
        if (wakesBackground != (watcher == Watcher.BACKGROUND)) {
            if (onBackground != null) {
                submit(onBackground, !wakesBackground);
            }
            wakesBackground = !wakesBackground;
        }
        if (wakesLoop != (wakesBackground || watcher == Watcher.EVENT_LOOP)) {
            wakesLoop = !wakesLoop;
            onLoop(registration -> submit(registration, wakesLoop));
        }
    }

    /** On that loop, where registering does not wait. It fails if the loop has yet to see an earlier cancel. */
    boolean moveTo(IoEventLoop next, Link.Reader reader) {
        if (next.equals(loop) || next.isShuttingDown()) {
            return false;
        }
        IoRegistration registration = next.register(
                        LinuxSockets.handle(gate, reader::onReadableOnLoop, () -> reader.onLoopEnded(next)))
                .getNow();
        if (registration != null) {
            submit(registration, wakesLoop);
            leaveLoop();
            onLoop = registration;
            loop = next;
        }
        return registration != null;
    }

    synchronized void close() {
        closed = true;
        leaveLoop();
    }

    void leaveLoop() {
        onLoop(registration -> {
            submit(registration, false); // a cancel takes effect only on its loop
            registration.cancel();
        });
        onLoop = null;
        loop = null;
    }

    /** Some versions of Netty end a loop without telling its registrations. */
    private void onLoop(Consumer<IoRegistration> action) {
        try {
            if (onLoop != null) {
                action.accept(onLoop);
            }
        } catch (UncheckedIOException | RejectedExecutionException loopEnded) {
            onLoop = null;
            loop = null;
        }
    }

    /** After NONE, Netty cannot arm a registration again. */
    private static void submit(IoRegistration registration, boolean readable) {
        registration.submit(readable ? EpollIoOps.EPOLLIN : EpollIoOps.EPOLLERR);
    }
}
