package io.jrxe.internal.cm;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.cma.CmCounter;
import io.jrxe.internal.mad.Message;
import io.jrxe.internal.work.Scheduler.Timer;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * A message that is repeated until it is answered or its deadline comes. The two are independent, so a loss is mended
 * quickly while a slow peer still gets all its time.
 */
final class Question {
    static final long FIRST_INTERVAL_NS = MILLISECONDS.toNanos(250);
    private static final long LAST_INTERVAL_NS = SECONDS.toNanos(4);

    private final Surroundings world;
    private final Pacer pacer;
    private final InetSocketAddress peer;
    private final Message message;
    private final Runnable onExpiry;
    private long deadlineNs;
    private long intervalNs = FIRST_INTERVAL_NS;
    private boolean sent;
    private @Nullable Timer timer;

    Question(Agent agent, InetSocketAddress peer, Message message, long timeoutNs, Runnable onExpiry) {
        this.world = agent.world;
        this.pacer = agent.pacer;
        this.peer = peer;
        this.message = message;
        this.onExpiry = onExpiry;
        this.deadlineNs = world.nanoTime() + timeoutNs;
    }

    InetSocketAddress peer() {
        return peer;
    }

    boolean wasSent() {
        return sent;
    }

    void startInTurn() {
        pacer.enter(this);
        if (!sent) {
            wakeIn(Long.MAX_VALUE);
        }
    }

    void start() {
        sent = true;
        world.send(peer, message);
        wakeIn(intervalNs);
    }

    void allowAtLeast(long timeoutNs) {
        deadlineNs += Math.max(0, timeoutNs - leftNs());
    }

    void allowAtMost(long timeoutNs) {
        deadlineNs -= Math.max(0, leftNs() - timeoutNs);
        if (!sent) {
            wakeIn(Long.MAX_VALUE);
        }
    }

    void cancel() {
        stopTimer();
        pacer.leave(this);
    }

    private long leftNs() {
        return deadlineNs - world.nanoTime();
    }

    private void wakeIn(long delayNs) {
        stopTimer();
        timer = world.schedule(Math.max(0, Math.min(delayNs, leftNs())), this::wake);
    }

    private void stopTimer() {
        if (timer != null) {
            timer.cancel();
            timer = null;
        }
    }

    private void wake() {
        // The peer may be waiting for more requests before it answers any, so a place is not kept beyond one interval.
        pacer.leave(this);
        if (leftNs() <= 0) {
            onExpiry.run();
            return;
        }
        world.count(CmCounter.RESENT);
        intervalNs = Math.min(2 * intervalNs, LAST_INTERVAL_NS);
        start();
    }
}
