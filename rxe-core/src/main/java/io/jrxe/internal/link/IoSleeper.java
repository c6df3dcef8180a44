package io.jrxe.internal.link;

import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.spi.Link;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoRegistration;
import io.netty.util.concurrent.ThreadAwareExecutor;
import java.io.IOException;

/** One of Netty's selectors, with no event loop around it: whoever sleeps runs it once. One thread at a time. */
public final class IoSleeper implements Link.Sleeper, IoHandlerContext, ThreadAwareExecutor {
    private static final long NETTYS_NO_DEADLINE = -1;

    private final IoHandler handler;
    private volatile boolean woken;
    private volatile boolean closed;
    private long deadlineNs;

    public IoSleeper(IoHandlerFactory handlers) {
        handler = handlers.newHandler(this);
    }

    /** Not during another thread's sleep. It begins with no interest. */
    public IoRegistration register(IoHandle handle) throws IOException {
        try {
            return handler.register(handle);
        } catch (Exception e) {
            throw new IOException("cannot watch the socket: " + e.getMessage(), e);
        }
    }

    /** The handles that are ready are called before it returns. */
    @Override
    public synchronized void sleepUntil(long newDeadlineNs) {
        if (!closed) {
            deadlineNs = newDeadlineNs;
            try {
                handler.run(this);
            } finally {
                woken = false;
            }
        }
    }

    /** Calls the handles that are ready, without sleeping, and returns whether there were any. */
    synchronized boolean poll() {
        woken = true;
        try {
            return !closed && handler.run(this) > 0;
        } finally {
            woken = false;
        }
    }

    @Override
    public void wake() {
        woken = true;
        if (!closed) {
            handler.wakeup();
        }
    }

    /** Ends a sleep, and waits for that. Harmless a second time. */
    public void close() {
        if (!closed) {
            closed = true;
            handler.wakeup();
            synchronized (this) {
                handler.destroy();
            }
        }
    }

    @Override
    public boolean canBlock() {
        return !woken && !closed;
    }

    @Override
    public long delayNanos(long nowNs) {
        return Math.max(0, deadlineNs - nowNs);
    }

    @Override
    public long deadlineNanos() {
        return delayNanos(System.nanoTime()) > Nanos.FOREVER / 2 ? NETTYS_NO_DEADLINE : deadlineNs;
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
