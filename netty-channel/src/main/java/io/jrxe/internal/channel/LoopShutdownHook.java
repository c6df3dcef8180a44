package io.jrxe.internal.channel;

import io.netty.channel.Channel;
import io.netty.util.concurrent.SingleThreadEventExecutor;
import org.jspecify.annotations.Nullable;

/** Closes a channel when its loop shuts down. A loop does that itself only for channels that have a descriptor. */
public final class LoopShutdownHook implements Runnable {
    private final Channel channel;

    private @Nullable Runnable afterClose;

    public LoopShutdownHook(Channel channel) {
        this.channel = channel;
    }

    /** The task runs when the loop has begun to close all of its channels. */
    public void afterClose(Runnable task) {
        afterClose = task;
    }

    public void add() {
        if (channel.eventLoop() instanceof SingleThreadEventExecutor loop) {
            loop.addShutdownHook(this);
        }
    }

    public void remove() {
        if (channel.eventLoop() instanceof SingleThreadEventExecutor loop) {
            loop.removeShutdownHook(this);
        }
    }

    @Override
    public void run() {
        channel.unsafe().close(channel.unsafe().voidPromise());
        if (afterClose != null) {
            ((SingleThreadEventExecutor) channel.eventLoop()).addShutdownHook(afterClose);
        }
    }
}
