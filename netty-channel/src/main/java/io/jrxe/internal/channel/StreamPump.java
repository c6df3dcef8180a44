package io.jrxe.internal.channel;

import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.rsocket.Rsocket;
import io.jrxe.internal.runtime.Fifo;
import io.netty.channel.EventLoop;

/** Joins an rsocket to the event loop of its channel, for as long as the channel is registered there. */
public final class StreamPump extends Fifo.Node<StreamPump> implements Rsocket.Owner {

    private final Rsocket rsocket;
    private final Runnable onReady;
    private final LoopDriver driver;
    private volatile boolean stopped;

    /** On the loop. It runs {@code onReady} there whenever the rsocket may have changed, and once at the start. */
    public StreamPump(Rsocket rsocket, EventLoop loop, Runnable onReady) {
        this.rsocket = rsocket;
        this.onReady = onReady;
        driver = LoopDriver.join(rsocket.device, rsocket.lane, loop);
        rsocket.setOwner(this);
        wake();
    }

    /** Asks for another run. */
    public void wake() {
        Lane lane = rsocket.lane;
        lane.enter();
        try {
            onReady();
        } finally {
            lane.exit();
        }
    }

    public void stop() {
        stopped = true;
        rsocket.setOwner(null);
        driver.leave();
    }

    @Override
    public void onReady() {
        driver.wake(this);
    }

    @Override
    public void onFlushNeeded() {
        driver.schedule();
    }

    void run() {
        if (!stopped) {
            onReady.run();
        }
    }
}
