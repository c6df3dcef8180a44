package io.jrxe.internal.channel;

import io.netty.channel.Channel;
import io.netty.util.concurrent.SingleThreadEventExecutor;

/** Closes a channel when its loop shuts down. A loop does that itself only for channels that have a descriptor. */
public final class LoopShutdownHook implements Runnable {
    private final Channel channel;

    public LoopShutdownHook(Channel channel) {
        this.channel = channel;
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
    }
}
