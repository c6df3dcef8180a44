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

/** What the endpoints on one device have in common. */
public final class EndpointDevice {
    record SharedReceives(SharedReceiveQueue queue, ReceiveBuffers buffers) {}

    private record SrqKey(ProtectionDomain domain, int count, int size) {}

    public final ProtectionDomain domain;
    public final Subdomains subdomains;
    final DeviceContext context;
    final Lane lane;
    final CallbackQueue callbacks;
    private final TrackedLock lock;
    private final Map<SrqKey, SharedReceives> receives = new HashMap<>();

    public EndpointDevice(EndpointRuntime runtime, Device device) {
        context = Internals.DEVICE.of(device);
        lane = context.lane;
        domain = device.createProtectionDomain();
        subdomains = new Subdomains(domain);
        callbacks = new CallbackQueue(runtime, lane);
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
                lane.run(shared.buffers()::free);
            }
        });
        onDeviceClosing();
        domain.close();
    }

    public void onDeviceClosing() {
        lane.run(callbacks::close);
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
