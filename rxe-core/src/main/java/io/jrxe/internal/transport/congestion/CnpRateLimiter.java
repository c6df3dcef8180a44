package io.jrxe.internal.transport.congestion;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.internal.transport.io.IoContext;
import io.jrxe.internal.transport.io.TimerHeap;
import java.util.function.Consumer;

/** Paces all that a QP sends after a congestion notification packet (CNP), and resumes it when it may go on. */
public final class CnpRateLimiter extends TimerHeap.Entry {
    /** A congested switch sends notifications in bursts, which count as one. */
    private static final long SLOW_DOWN_INTERVAL_NS = MILLISECONDS.toNanos(1);

    private static final long SPEED_UP_INTERVAL_NS = MILLISECONDS.toNanos(10);

    private final IoContext io;
    private final Runnable resume;

    private final Pacer pacer = new Pacer();
    private long changedNs;

    public CnpRateLimiter(IoContext io, Runnable resume, Consumer<Throwable> abort) {
        super(abort);
        this.io = io;
        this.resume = resume;
    }

    public void onCnp() {
        if (!pacer.isOn() || io.now() - changedNs >= SLOW_DOWN_INTERVAL_NS) {
            pacer.slowDown();
            changedNs = io.now();
        }
    }

    /** How much of {@code wanted} may be sent now. If nothing, the queue pair is resumed later. */
    public long allow(long wanted) {
        while (pacer.isOn() && io.now() - changedNs >= SPEED_UP_INTERVAL_NS) {
            pacer.speedUp();
            changedNs += SPEED_UP_INTERVAL_NS;
        }
        return allow(wanted, pacer);
    }

    /** Likewise under a caller's own pacer, such as that of long READ responses. */
    public long allow(long wanted, Pacer limit) {
        if (!limit.isOn()) {
            return wanted;
        }
        long delayNs = limit.delayNs(io.now());
        if (delayNs == 0) {
            return Math.min(wanted, limit.burst());
        }
        io.timers.setNoLaterThan(this, io.now() + delayNs);
        return 0;
    }

    public void spend(long bytes) {
        pacer.spend(bytes, io.now());
    }

    @Override
    public void expire() {
        resume.run();
    }
}
