package io.jrxe.internal.endpoint;

import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.lockdep.CheckedLock;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.SharedReceiveQueue;
import java.util.HashMap;
import java.util.Map;

/** What the endpoints on one device have in common. */
public final class EndpointDevice {
    record SharedReceives(SharedReceiveQueue queue, ReceiveBuffers buffers) {}

    private record Shape(ProtectionDomain domain, int count, int size) {}

    public final ProtectionDomain domain;
    final SharedCqPoller poller;
    private final CheckedLock lock;
    private final Map<Shape, SharedReceives> receives = new HashMap<>();

    public EndpointDevice(EndpointRuntime runtime, Device device) {
        domain = device.createProtectionDomain();
        poller = new SharedCqPoller(runtime, device);
        lock = runtime.newLock("endpoint SRQs");
    }

    SharedReceives sharedReceives(ProtectionDomain domain, int count, int size) {
        lock.lock();
        try {
            Shape shape = new Shape(domain, count, size);
            if (!receives.containsKey(shape)) {
                forgetClosedDomains();
            }
            return receives.computeIfAbsent(shape, this::create);
        } finally {
            lock.unlock();
        }
    }

    public void close() {
        lock.lock();
        try {
            for (SharedReceives shared : receives.values()) {
                shared.queue().close();
                shared.buffers().close();
            }
        } finally {
            lock.unlock();
        }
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

    private SharedReceives create(Shape shape) {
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
