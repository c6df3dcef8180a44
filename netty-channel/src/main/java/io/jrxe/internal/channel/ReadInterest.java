package io.jrxe.internal.channel;

import io.netty.channel.Channel;

/** Whether a channel should read: from its first {@code read()} on, for as long as one is pending or auto-read is on. */
public final class ReadInterest {
    private final Channel channel;
    private boolean begun;
    private volatile boolean pending;

    public ReadInterest(Channel channel) {
        this.channel = channel;
    }

    public void onBeginRead() {
        begun = true;
        pending = true;
    }

    public boolean wantsRead() {
        return pending || (begun && channel.config().isAutoRead());
    }

    /** A message is about to be delivered. */
    public void satisfy() {
        pending = false;
    }

    /** On any thread. It must not undo a {@code read()} that is called after it, so it takes its turn on the loop. */
    void onAutoReadCleared() {
        if (channel.isRegistered() && !channel.eventLoop().inEventLoop()) {
            channel.eventLoop().execute(this::satisfy);
        } else {
            satisfy();
        }
    }
}
