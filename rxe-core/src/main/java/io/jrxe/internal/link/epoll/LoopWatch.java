package io.jrxe.internal.link.epoll;

import io.jrxe.internal.spi.Link.Watcher;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoRegistration;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.unix.FileDescriptor;
import java.io.UncheckedIOException;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Which event loops a readable socket wakes: the link's own, and one of the user's for as long as that runs. Thread
 * safe; its monitor is a leaf.
 */
final class LoopWatch {
    private final FileDescriptor gate;
    private final IoRegistration own;
    private volatile @Nullable IoEventLoop userLoop;
    private @Nullable IoRegistration users;
    private boolean wakesOwn;
    private boolean wakesUsers;
    private boolean closed;

    LoopWatch(FileDescriptor gate, IoRegistration own) {
        this.gate = gate;
        this.own = own;
    }

    static boolean canWake(Executor executor) {
        return executor instanceof IoEventLoop loop && loop.isCompatible(EpollIoHandle.class);
    }

    @Nullable
    IoEventLoop userLoop() {
        return userLoop;
    }

    synchronized void follow(Watcher watcher) {
        if (wakesOwn != (watcher == Watcher.LOOP)) {
            submit(own, !wakesOwn);
            wakesOwn = !wakesOwn;
        }
        if (wakesUsers != (wakesOwn || watcher == Watcher.USER_LOOP)) {
            wakesUsers = !wakesUsers;
            onUsers(registration -> submit(registration, wakesUsers));
        }
    }

    void moveTo(Executor executor, Runnable reader) {
        if (!canWake(executor)) {
            throw new IllegalArgumentException(executor + " is not one event loop of Netty's epoll transport");
        }
        executor.execute(() -> adopt((IoEventLoop) executor, reader));
    }

    /** Comes before the gate is closed, so that a reused descriptor is never mistaken for it. */
    synchronized void close() {
        leaveUserLoop();
        closed = true;
    }

    /** On that loop, where registering does not wait. It fails if the loop has yet to see an earlier cancel. */
    private synchronized void adopt(IoEventLoop loop, Runnable reader) {
        if (closed || loop.equals(userLoop) || loop.isShuttingDown()) {
            return;
        }
        IoRegistration registration = loop.register(LinuxSockets.handle(gate, reader, () -> onShutdown(loop)))
                .getNow();
        if (registration != null) {
            submit(registration, wakesUsers);
            leaveUserLoop();
            users = registration;
            userLoop = loop;
        }
    }

    private synchronized void onShutdown(IoEventLoop loop) {
        if (loop.equals(userLoop)) {
            leaveUserLoop();
        }
    }

    private void leaveUserLoop() {
        onUsers(registration -> {
            submit(registration, false); // a cancel takes effect only on its loop
            registration.cancel();
        });
        users = null;
        userLoop = null;
    }

    /** Some versions of Netty end a loop without telling its registrations. */
    private void onUsers(Consumer<IoRegistration> action) {
        try {
            if (users != null) {
                action.accept(users);
            }
        } catch (UncheckedIOException | RejectedExecutionException loopEnded) {
            users = null;
            userLoop = null;
        }
    }

    /** After NONE, Netty cannot arm a registration again. */
    private static void submit(IoRegistration registration, boolean readable) {
        registration.submit(readable ? EpollIoOps.EPOLLIN : EpollIoOps.EPOLLERR);
    }
}
