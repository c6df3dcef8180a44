package io.jrxe.verbs;

import io.jrxe.internal.device.ResourceNode;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.runtime.Readiness;
import io.jrxe.internal.runtime.Waitable;
import java.nio.channels.SelectableChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Where armed completion queues report ({@code ibv_comp_channel}). Events need no acknowledgement, and those of one
 * queue are merged until one is taken. Closing a channel closes its queues. Thread safe.
 */
public final class CompletionChannel implements AutoCloseable {
    final Device device;
    final ResourceNode node;

    private final Lane lane;
    private final Queue<CompletionQueue> events = new ArrayDeque<>();
    private final Waitable changes = new Waitable();
    private @Nullable Readiness readiness;

    CompletionChannel(Device device) {
        this.device = device;
        lane = device.context.lanes.first;
        node = ResourceNode.onLane(lane, "the completion channel", this::release, device.context.node);
    }

    /**
     * Sleeps until a queue reports, and returns that queue ({@code ibv_get_cq_event}).
     *
     * @return null if the time ran out; with {@link Duration#ZERO} the call does not wait
     * @throws IllegalStateException if the channel is or gets closed
     */
    public @Nullable CompletionQueue await(Duration timeout) throws InterruptedException {
        long deadlineNs = lane.deadlineAfter(timeout);
        lane.enterToPoll();
        try {
            if (!events.isEmpty()) {
                lane.skipWait();
            }
            while (events.isEmpty() && !node.isClosed() && lane.await(changes, deadlineNs, false)) {}
            node.checkOpen();
            CompletionQueue queue = events.poll();
            if (queue != null) {
                queue.reported = false;
                showReadiness();
            } else if (isSelectable()) {
                lane.release();
            }
            return queue;
        } finally {
            lane.exit();
        }
    }

    /**
     * A non-blocking channel to register with a {@link java.nio.channels.Selector} for reading. It is ready while an
     * event waits; take that with {@link #await}, and never read from it.
     */
    public SelectableChannel selectable() {
        return node.call(() -> {
            Readiness flag = readiness == null ? new Readiness() : readiness;
            readiness = flag;
            showReadiness();
            lane.release();
            return flag.channel();
        });
    }

    /** Destroys it and its queues, and wakes whoever waits on it ({@code ibv_destroy_comp_channel}). */
    @Override
    public void close() {
        node.close();
    }

    boolean isSelectable() {
        return readiness != null;
    }

    void report(CompletionQueue queue) {
        if (!queue.reported) {
            queue.reported = true;
            events.add(queue);
            showReadiness();
            changes.signal();
        }
    }

    void forget(CompletionQueue queue) {
        events.remove(queue);
        showReadiness();
    }

    private void showReadiness() {
        if (readiness != null) {
            readiness.set(!events.isEmpty());
        }
    }

    private void release() {
        changes.signal();
        if (readiness != null) {
            lane.defer(readiness::close);
        }
    }
}
