package io.jrxe.internal.cma;

import io.jrxe.internal.device.DeviceContext;
import io.jrxe.internal.runtime.Signal;
import java.util.Collection;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Delivers what the connections of one device have accepted for sending, before the device or its manager closes, or the
 * JVM exits. A kernel goes on sending for a process that has ended, but here nobody would. Thread safe.
 *
 * <p>It closes nothing, and waits only for what was accepted before it began. So from then on, a member must report no
 * success until its peer has acknowledged.
 */
public final class Drain {
    private final DeviceContext device;
    private final Set<Drained> members = ConcurrentHashMap.newKeySet();
    private volatile boolean begun;

    Drain(DeviceContext device) {
        this.device = device;
    }

    public void add(Drained member) {
        members.add(member);
    }

    public void remove(Drained member) {
        members.remove(member);
    }

    /** Ask after accepting something. If it has not begun by then, it will deliver that. */
    public boolean hasBegun() {
        return begun || device.rxe.isExiting();
    }

    /** With no lock held. All begin before any is awaited, so silent peers cost one timeout together. */
    static void runAll(Collection<Drain> drains) {
        drains.stream().map(Drain::begin).toList().forEach(Started::await);
    }

    private Started begin() {
        begun = true;
        CompletableFuture<?>[] deliveries =
                members.stream().map(Drained::whenDrained).toArray(CompletableFuture<?>[]::new);
        return new Started(device, CompletableFuture.allOf(deliveries));
    }

    /** A connection that reports success before its peer has the bytes. */
    public interface Drained {
        /** Completes when the peer has acknowledged all so far, or has made no progress for its timeout. */
        CompletableFuture<?> whenDrained();
    }

    private record Started(DeviceContext device, CompletableFuture<?> delivered) {
        /** The device's own thread cannot wait for the ACKs that it is to receive. */
        void await() {
            if (!delivered.isDone() && !device.inBackground()) {
                Signal done = new Signal(device.rxe.scheduler);
                var unused = delivered.thenRun(done::signalAll);
                device.rxe.aboutToBlock();
                done.awaitUninterruptibly(delivered::isDone);
            }
        }
    }
}
