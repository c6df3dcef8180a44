package io.jrxe.internal.connection;

import io.jrxe.internal.device.InnerQp;
import io.jrxe.internal.lane.LaneTimer;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/**
 * Gives an idle queue pair a request now and then. Only a request shows that the peer has gone, and it keeps a NAT from
 * forgetting the flow. Guarded by the lane lock.
 */
public final class KeepAlive {
    /**
     * An ACK within this part of an interval does as well. The first WRITE among a busy program's SENDs has the JIT compile the
     * packet path again. Row: {@code endpoint callers-200}.
     */
    private static final int RECENT_PARTS = 100;

    private final InnerQp qp;
    private final LongSupplier intervalNs;
    private final BooleanSupplier onTick;
    private final LaneTimer timer;
    private boolean stopped;

    /**
     * @param intervalNs 0 for none
     * @param onTick called once an interval, and says whether a keepalive may be sent
     */
    public KeepAlive(InnerQp qp, LongSupplier intervalNs, BooleanSupplier onTick) {
        this.qp = qp;
        this.intervalNs = intervalNs;
        this.onTick = onTick;
        timer = new LaneTimer(qp.lane, this::tick);
    }

    /** Starts it, or takes up a shorter interval. */
    public void set() {
        long delayNs = intervalNs.getAsLong();
        if (delayNs > 0 && !stopped) {
            timer.setRoughly(delayNs);
        }
    }

    public void stop() {
        stopped = true;
        timer.cancel();
    }

    /** It also finds a queue pair that had no memory for the completions that tell of its failure. */
    private void tick() {
        set();
        qp.lane.finishCompletions();
        String failure = qp.failure();
        if (stopped) {
            return;
        } else if (failure != null) {
            qp.owner().onFailure(failure);
        } else if (onTick.getAsBoolean()) {
            qp.postKeepAlive(intervalNs.getAsLong() / RECENT_PARTS);
        }
    }
}
