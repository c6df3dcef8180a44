package io.jrxe.internal.endpoint;

import io.jrxe.internal.Internals;
import io.jrxe.internal.device.DeviceContext;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.SharedReceiveQueue;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** What the endpoints on one device have in common. */
public final class EndpointDevice {
    record SharedReceives(SharedReceiveQueue queue, ReceiveBuffers buffers) {}

    private record SrqKey(ProtectionDomain domain, int count, int size) {}

    public final ProtectionDomain domain;
    public final Subdomains subdomains;
    final DeviceContext context;
    final EndpointRuntime runtime;
    private final TrackedLock lock;
    private final Map<Lane, CallbackQueue> callbacks = new ConcurrentHashMap<>();
    private volatile boolean closing;
    private final Map<SrqKey, SharedReceives> receives = new HashMap<>();

    public EndpointDevice(EndpointRuntime runtime, Device device) {
        context = Internals.DEVICE.of(device);
        this.runtime = runtime;
        domain = device.createProtectionDomain();
        subdomains = new Subdomains(domain);

        lock = runtime.newLock("endpoint SRQs");
    }

    CallbackQueue callbacks(Lane lane) {
        CallbackQueue queue = callbacks.computeIfAbsent(lane, absent -> new CallbackQueue(runtime, lane));
        if (closing) {
            lane.run(queue::close);
        }
        return queue;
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
                shared.buffers().free();
            }
        });
        onDeviceClosing();
        domain.close();
    }

    public void onDeviceClosing() {
        closing = true;
        callbacks.forEach((lane, queue) -> lane.run(queue::close));
    }

    private void forgetClosedDomains() {
        receives.keySet()
                .removeIf(shape -> Internals.DOMAIN_NODE.of(shape.domain()).isClosed());
    }

    private SharedReceives create(SrqKey shape) {
        SharedReceiveQueue queue = shape.domain().createSharedReceiveQueue(shape.count(), 1);
        try (Cleanup cleanup = new Cleanup()) {
            cleanup.add(queue::close);

            ReceiveBuffers buffers = new ReceiveBuffers(shape.domain(), shape.count(), shape.size());
            buffers.postAll(Internals.SHARED_RECEIVES.of(queue), null);
            cleanup.dismiss();
            return new SharedReceives(queue, buffers);
        }
    }
}
