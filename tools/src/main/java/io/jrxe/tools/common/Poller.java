package io.jrxe.tools.common;

import io.jrxe.verbs.Completion;
import io.jrxe.verbs.CompletionChannel;
import io.jrxe.verbs.CompletionQueue;
import io.jrxe.verbs.Device;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A completion queue that is polled, or with {@code -e} slept on, under a {@link StallWatchdog}. Allocates nothing. */
public final class Poller {
    private static final int BATCH = 64;
    private static final Duration LINGER = Duration.ofMillis(150);

    private final CompletionQueue queue;
    private final @Nullable CompletionChannel events;
    private final StallWatchdog watchdog;
    private final Completion[] batch = Completion.array(BATCH);

    public Poller(Device device, int capacity, boolean sleeps, StallWatchdog watchdog) {
        events = sleeps ? device.createCompletionChannel() : null;
        queue = events == null
                ? device.createCompletionQueue(capacity)
                : device.createCompletionQueue(capacity, events);
        this.watchdog = watchdog;
    }

    public CompletionQueue queue() {
        return queue;
    }

    /** Takes what has completed, and returns how many {@link #get} now holds. None means "ask again". */
    public int poll() throws InterruptedException {
        int count = events == null ? queue.poll(batch) : sleep(events);
        if (count == 0) {
            watchdog.idle();
        }
        return count;
    }

    /** One of the last poll's completions. Throws its cause if it failed. */
    public Completion get(int index) {
        return batch[index].check();
    }

    /** Stays a moment after the last message, to acknowledge it again if the first ACK was lost. */
    public void linger() throws InterruptedException {
        queue.await(batch, LINGER);
    }

    private int sleep(CompletionChannel channel) throws InterruptedException {
        queue.arm();
        int count = queue.poll(batch);
        if (count == 0 && channel.await(Timeouts.GLANCE) != null) {
            count = queue.poll(batch);
        }
        return count;
    }
}
