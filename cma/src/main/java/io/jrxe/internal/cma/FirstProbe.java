package io.jrxe.internal.cma;

import static java.util.Objects.requireNonNull;

import io.jrxe.internal.cm.RetriedMad;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.runtime.Scheduler.Timer;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * Asks for a server's listener while the route is resolved. A queue pair cannot move, and must be on the lane of its flow, or
 * for a standard peer on the first. So this comes before it is made, and the {@link Dialer} goes on from here. Guarded by the state
 * lock.
 */
final class FirstProbe implements CmaFlows.Prober {
    private final CmaDevice device;
    private final Object driver;
    private final UdpAddress service;
    private final Mtu routeMtu;
    private final Runnable onEnd;
    private final long deadlineNs;
    private Timer timer;
    private CmaFlows.@Nullable HeldFlow held;
    private @Nullable Mtu answeredMtu;
    private int cookie;
    private boolean refused;
    private long endedNs;

    FirstProbe(CmIdPrivate id, long timeoutNs, Runnable onEnd) {
        this.onEnd = onEnd;
        device = id.requireDevice();
        driver = requireNonNull(id.options.driver);
        service = UdpAddress.of(id.remoteAddress());
        routeMtu = id.routeMtu;
        deadlineNs = device.nanoTime() + timeoutNs;
        timer = startTimer();
    }

    void send() {
        try {
            held = device.flows.probeFor(driver, service, routeMtu, this);
        } catch (RdmaException noSocket) {
            giveUp(); // the dialer meets the same, and reports it
        }
    }

    Lane lane() {
        return held == null ? device.flows.device.first : held.lane;
    }

    /** Tells the dialer what it would have found by now, unless that is no news or may have changed. Returns whether it did. */
    boolean report(Dialer dialer) {
        boolean isRecent = device.nanoTime() - endedNs < RetriedMad.FIRST_INTERVAL_NS;
        CmaFlows.HeldFlow answered = held;
        if (isRecent && answered != null && answeredMtu != null && !answered.isRetired()) {
            held = null;
            dialer.onAnswered(answered, answeredMtu, cookie);
        } else if (isRecent && refused) {
            dialer.onRefused(false);
        } else if (isRecent && answered == null) {
            dialer.onSilence();
        } else {
            return false;
        }
        return true;
    }

    /** Harmless a second time. */
    void cancel() {
        timer.cancel();
        if (held != null) {
            held.release(this);
            held = null;
        }
    }

    @Override
    public void onProbed(Mtu mtu, int newCookie) {
        timer.cancel();
        answeredMtu = mtu;
        cookie = newCookie;
        end();
    }

    @Override
    public void onRefused(boolean reused) {
        if (reused) {
            requireNonNull(held).release(this);
            held = null;
            send();
        } else {
            refused = true;
            giveUp();
        }
    }

    private Timer startTimer() {
        return device.schedule(Math.min(deadlineNs - device.nanoTime(), RetriedMad.FIRST_INTERVAL_NS), this::onSilence);
    }

    /** A listener that has answered one round is worth waiting for. */
    private void onSilence() {
        if (held != null && device.flows.device.isAnswered(held.flow) && deadlineNs - device.nanoTime() > 0) {
            device.flows.device.probe(held.flow, routeMtu);
            timer = startTimer();
        } else {
            giveUp();
        }
    }

    private void giveUp() {
        cancel();
        end();
    }

    private void end() {
        endedNs = device.nanoTime();
        onEnd.run();
    }
}
