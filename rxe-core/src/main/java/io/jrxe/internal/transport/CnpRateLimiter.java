package io.jrxe.internal.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/** Slows all that a queue pair sends after a congestion notification, and wakes it when it may go on. */
final class CnpRateLimiter extends TimerHeap.Entry {
    /** A congested switch sends notifications in bursts, which count as one. */
    private static final long SLOW_DOWN_INTERVAL_NS = MILLISECONDS.toNanos(1);

    private static final long SPEED_UP_INTERVAL_NS = MILLISECONDS.toNanos(10);

    private final Engine engine;
    private final Qp qp;
    private final Pacer pacer = new Pacer(false);
    private long changedNs;

    CnpRateLimiter(Qp qp) {
        this.qp = qp;
        engine = qp.engine;
    }

    void onCnp() {
        if (!pacer.isOn() || engine.now() - changedNs >= SLOW_DOWN_INTERVAL_NS) {
            pacer.slowDown();
            changedNs = engine.now();
        }
    }

    /** How much of {@code wanted} may be sent now. If nothing, the queue pair is resumed later. */
    long allow(long wanted) {
        while (pacer.isOn() && engine.now() - changedNs >= SPEED_UP_INTERVAL_NS) {
            pacer.speedUp();
            changedNs += SPEED_UP_INTERVAL_NS;
        }
        return allow(wanted, pacer);
    }

    /** The same under another pacer. */
    long allow(long wanted, Pacer limit) {
        if (!limit.isOn()) {
            return wanted;
        }
        long delayNs = limit.delayNs(engine.now());
        if (delayNs == 0) {
            return Math.min(wanted, Pacer.BURST_BYTES);
        }
        engine.timers.setNoLaterThan(this, engine.now() + delayNs);
        return 0;
    }

    void spend(long bytes) {
        pacer.spend(bytes, engine.now());
    }

    @Override
    void expire() {
        qp.resume();
    }

    @Override
    void abort(Throwable thrown) {
        qp.abort(thrown);
    }
}
