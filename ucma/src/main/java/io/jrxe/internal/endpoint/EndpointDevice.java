package io.jrxe.internal.endpoint;

import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.SharedReceiveQueue;
import java.util.HashMap;
import java.util.Map;

/** What the endpoints on one device have in common. */
public final class EndpointDevice {
    record SharedReceives(SharedReceiveQueue queue, ReceiveBuffers buffers) {}

    private record SrqKey(ProtectionDomain domain, int count, int size) {}

    public final ProtectionDomain domain;
    final SharedCqPoller poller;
    private final TrackedLock lock;
    private final Map<SrqKey, SharedReceives> receives = new HashMap<>();

    public EndpointDevice(EndpointRuntime runtime, Device device) {
        domain = device.createProtectionDomain();
        poller = new SharedCqPoller(runtime, device);
        lock = runtime.newLock("endpoint SRQs");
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
                shared.buffers().close();
            }
        });
        poller.close();
        domain.close();
    }

    private void forgetClosedDomains() {
        receives.entrySet().removeIf(entry -> {
            boolean gone = entry.getValue().buffers().isClosed();
            if (gone) {
                poller.release(entry.getKey().count());
            }
            return gone;
        });
    }

    private SharedReceives create(SrqKey shape) {
        SharedReceiveQueue queue = shape.domain().createSharedReceiveQueue(shape.count(), 1);
        try (Cleanup cleanup = new Cleanup()) {
            cleanup.add(queue::close);
            poller.reserve(shape.count());
            cleanup.add(() -> poller.release(shape.count()));
            ReceiveBuffers buffers = new ReceiveBuffers(shape.domain(), shape.count(), shape.size());
            buffers.postAll(queue::post);
            cleanup.dismiss();
            return new SharedReceives(queue, buffers);
        }
    }
}
