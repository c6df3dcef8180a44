package io.jrxe.internal.channel;

import static java.util.concurrent.TimeUnit.DAYS;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.channel.IoEventLoop;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.SingleThreadEventExecutor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Closes a channel when its loop shuts down. A loop does that itself only for channels that have a descriptor. One that
 * takes no hooks, such as {@code ManualIoEventLoop}, shows its shutdown by cancelling a task that would never have run.
 */
public final class LoopShutdownHook implements Runnable {
    private static final int NEVER_DAYS = 100 * 365;

    private final Channel channel;
    private @Nullable Runnable afterClose;
    private @Nullable Future<?> sentinel;

    public LoopShutdownHook(Channel channel) {
        this.channel = channel;
    }

    /** The task runs when the loop has begun to close all of its channels. */
    public void afterClose(Runnable task) {
        afterClose = task;
    }

    public void add() {
        EventLoop loop = channel.eventLoop();
        if (loop instanceof SingleThreadEventExecutor hooked) {
            hooked.addShutdownHook(this);
        } else if (loop instanceof IoEventLoop) {
            Future<?> never = loop.schedule(() -> {}, NEVER_DAYS, DAYS);
            sentinel = never;
            var unused = never.addListener(cancelled -> {
                if (never.equals(sentinel)) {
                    runNext(this);
                }
            });
        }
    }

    public void remove() {
        Future<?> never = sentinel;
        sentinel = null;
        if (never != null) {
            never.cancel(false);
        } else if (channel.eventLoop() instanceof SingleThreadEventExecutor hooked) {
            hooked.removeShutdownHook(this);
        }
    }

    @Override
    public void run() {
        channel.unsafe().close(channel.unsafe().voidPromise());
        if (afterClose != null) {
            runNext(afterClose);
        }
    }

    private void runNext(Runnable task) {
        if (channel.eventLoop() instanceof SingleThreadEventExecutor hooked) {
            hooked.addShutdownHook(task);
            return;
        }
        try {
            channel.eventLoop().execute(task);
        } catch (RejectedExecutionException ended) {
            task.run();
        }
    }
}
