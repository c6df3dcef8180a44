package io.jrxe.internal.device;

import io.jrxe.internal.memory.BufferChain;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.memory.Mr;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.runtime.Signal;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Forces mapped files for persistent FLUSHes. That is the one use of a region outside the lane lock, so closing a
 * region waits here. Thread safe, and used with no lock held.
 */
public final class StorageSync {
    private final Queue<Mr> inUse = new ConcurrentLinkedQueue<>();
    private final Signal ended;

    public StorageSync(Scheduler scheduler) {
        ended = new Signal(scheduler);
    }

    /** Returns null for success. */
    public @Nullable Fault force(Mr region, BufferChain memory, long offset, long length) {
        inUse.add(region);
        try {
            if (region.isClosed()) {
                return new Fault(Fault.Category.ACCESS, "the region was closed before it could be flushed");
            }
            memory.force(offset, length);
            return null;
        } catch (Fault fault) {
            return fault;
        } finally {
            inUse.remove(region);
            ended.signalAll();
        }
    }

    /** Waits until none of these regions, which are closed, is being forced. */
    public void await(Predicate<Mr> closed) {
        if (!inUse.isEmpty()) {
            ended.awaitUninterruptibly(() -> inUse.stream().noneMatch(closed));
        }
    }
}
