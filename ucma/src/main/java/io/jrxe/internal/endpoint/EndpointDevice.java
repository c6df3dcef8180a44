package io.jrxe.internal.endpoint;

import io.jrxe.internal.Internals;
import io.jrxe.internal.device.DeviceContext;
import io.jrxe.internal.device.ResourceNode;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.internal.queue.Cq;
import io.jrxe.internal.queue.ReceiveQueue;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.transport.Limits;
import io.jrxe.verbs.CompletionQueue;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import io.jrxe.verbs.SharedReceiveQueue;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** What the endpoints on one device have in common. The engine empties their completion queue itself. */
public final class EndpointDevice {
    record SharedReceives(SharedReceiveQueue queue, ReceiveBuffers buffers) {}

    private record SrqKey(ProtectionDomain domain, int count, int size) {}

    public final ProtectionDomain domain;
    public final Subdomains subdomains;
    final CompletionQueue completions;
    final DeviceContext context;
    final Lane lane;
    final CallbackQueue callbacks;
    private final AtomicInteger reserved = new AtomicInteger();
    private final TrackedLock lock;
    private final Map<SrqKey, SharedReceives> receives = new HashMap<>();

    public EndpointDevice(EndpointRuntime runtime, Device device) {
        context = Internals.of(device, DeviceContext.class);
        lane = context.lane;
        domain = device.createProtectionDomain();
        subdomains = new Subdomains(domain);
        // Capacity takes memory only when it is used.
        completions = device.createCompletionQueue(Limits.COMPLETIONS);
        lane.run(() -> lane.engine.addDirectCq(Internals.of(completions, Cq.class)));
        callbacks = new CallbackQueue(runtime, lane);
        lock = runtime.newLock("endpoint SRQs");
    }

    /** Makes sure that the completion queue cannot overrun, which would fail every endpoint. */
    void reserve(int entries) {
        int limit = Limits.COMPLETIONS;
        if (entries > limit - reserved.getAndUpdate(now -> entries > limit - now ? now : now + entries)) {
            throw new RdmaException(
                    Reason.LIMIT,
                    "The queues of the endpoints on " + domain.device() + " may be " + limit + " deep in all");
        }
    }

    void release(int entries) {
        reserved.addAndGet(-entries);
    }

    SharedReceives sharedReceives(ProtectionDomain domain, int count, int size) {
        return lock.get(() -> {
            SrqKey shape = new SrqKey(domain, count, size);
            if (!receives.containsKey(shape)) {
                forgetClosedDomains();
            }
            return receives.computeIfAbsent(shape, this::create);
        });
    }

    public void close() {
        lock.run(() -> {
            for (SharedReceives shared : receives.values()) {
                shared.queue().close();
                lane.run(shared.buffers()::free);
            }
        });
        completions.close();
        lane.run(() -> {
            lane.engine.removeDirectCq(Internals.of(completions, Cq.class));
            callbacks.close();
        });
        domain.close();
    }

    private void forgetClosedDomains() {
        receives.entrySet().removeIf(entry -> {
            boolean gone =
                    Internals.of(entry.getValue().queue(), ResourceNode.class).isClosed();
            if (gone) {
                release(entry.getKey().count());
            }
            return gone;
        });
    }

    private SharedReceives create(SrqKey shape) {
        SharedReceiveQueue queue = shape.domain().createSharedReceiveQueue(shape.count(), 1);
        try (Cleanup cleanup = new Cleanup()) {
            cleanup.add(queue::close);
            reserve(shape.count());
            cleanup.add(() -> release(shape.count()));
            ReceiveBuffers buffers = new ReceiveBuffers(shape.domain(), shape.count(), shape.size());
            buffers.postAll(Internals.of(queue, ReceiveQueue.class), null);
            cleanup.dismiss();
            return new SharedReceives(queue, buffers);
        }
    }
}
