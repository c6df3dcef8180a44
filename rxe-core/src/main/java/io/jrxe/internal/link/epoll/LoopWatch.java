package io.jrxe.internal.link.epoll;

import io.netty.channel.IoEventLoop;
import io.netty.channel.IoRegistration;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.unix.FileDescriptor;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Which event loop a readable socket wakes: the link's own, or one of the user's for as long as that runs. Thread safe;
 * its monitor is a leaf.
 */
final class LoopWatch {
    private final FileDescriptor gate;
    private final Runnable reader;
    private final IoRegistration own;
    private IoRegistration current;
    private @Nullable IoEventLoop guest;
    private boolean armed;
    private boolean closed;

    LoopWatch(FileDescriptor gate, Runnable reader, IoRegistration own) {
        this.gate = gate;
        this.reader = reader;
        this.own = own;
        current = own;
    }

    synchronized void arm(boolean wanted) {
        if (wanted != armed) {
            submit(current, wanted);
            armed = wanted;
        }
    }

    void moveTo(Executor executor) {
        if (!(executor instanceof IoEventLoop loop) || !loop.isCompatible(EpollIoHandle.class)) {
            throw new IllegalArgumentException(executor + " is not one event loop of Netty's epoll transport");
        }
        loop.execute(() -> adopt(loop));
    }

    /** Comes before the gate is closed, so that a reused descriptor is never mistaken for it. */
    synchronized void close() {
        if (!closed && guest != null) {
            leaveCurrent();
        }
        closed = true;
    }

    /** On the guest, where registering does not wait. */
    private synchronized void adopt(IoEventLoop loop) {
        if (closed || loop.equals(guest) || loop.isShuttingDown()) {
            return;
        }
        IoRegistration registration = loop.register(LinuxSockets.handle(gate, reader, () -> onShutdown(loop)))
                .syncUninterruptibly()
                .getNow();
        switchTo(registration, loop);
    }

    private synchronized void onShutdown(IoEventLoop loop) {
        if (!closed && loop.equals(guest)) {
            switchTo(own, null);
        }
    }

    private void switchTo(IoRegistration next, @Nullable IoEventLoop loop) {
        submit(next, armed);
        leaveCurrent();
        current = next;
        guest = loop;
    }

    private void leaveCurrent() {
        submit(current, false); // a cancel takes effect only on its loop
        if (guest != null) {
            current.cancel();
        }
    }

    /** After NONE, Netty cannot arm a registration again. */
    private static void submit(IoRegistration registration, boolean readable) {
        registration.submit(readable ? EpollIoOps.EPOLLIN : EpollIoOps.EPOLLERR);
    }
}
