package io.jrxe.internal.link.epoll;

import io.jrxe.internal.spi.Link;
import io.netty.channel.DefaultSelectStrategyFactory;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.unix.FileDescriptor;
import io.netty.util.concurrent.ThreadAwareExecutor;
import java.io.IOException;

/** An epoll handler with no thread of its own: whoever sleeps runs it once. That saves a wake-up through the loop. */
final class EpollSleeper implements Link.Sleeper, IoHandlerContext, ThreadAwareExecutor {
    /** The socket, Netty's wake-up and Netty's timer. */
    private static final int DESCRIPTORS = 3;

    private final IoHandler handler;
    private volatile boolean woken;
    private volatile boolean closed;
    private long timeoutNs;
    private long sleeps;

    EpollSleeper(FileDescriptor gate) throws IOException {
        handler = EpollIoHandler.newFactory(DESCRIPTORS, DefaultSelectStrategyFactory.INSTANCE)
                .newHandler(this);
        try {
            handler.register(LinuxSockets.handle(gate, () -> {})).submit(EpollIoOps.EPOLLIN);
        } catch (Exception e) {
            handler.destroy();
            throw new IOException("cannot watch the socket", e);
        }
    }

    @Override
    public synchronized void sleep(long timeoutNs) {
        if (!closed) {
            this.timeoutNs = timeoutNs;
            sleeps++;
            handler.run(this);
            woken = false;
        }
    }

    @Override
    public void wake() {
        woken = true;
        handler.wakeup();
    }

    void close() {
        if (closed) {
            return;
        }
        closed = true;
        wake();
        synchronized (this) {
            handler.destroy();
        }
    }

    @Override
    public boolean canBlock() {
        return !woken && !closed;
    }

    @Override
    public long delayNanos(long nowNs) {
        return timeoutNs;
    }

    /** Netty only compares this with the last one, to see whether its timer must be set again. */
    @Override
    public long deadlineNanos() {
        return sleeps;
    }

    @Override
    public boolean isExecutorThread(Thread thread) {
        return false;
    }

    @Override
    public void execute(Runnable task) {
        task.run();
    }
}
