package io.jrxe.verbs;

import io.jrxe.internal.Bridge;
import io.jrxe.internal.DeviceWatcher;
import io.jrxe.internal.Environment;
import io.jrxe.internal.memory.Confinement;

/** Opens this package to jrxe's own others. {@link Bridge} finds it by name. */
final class VerbsBridge extends Bridge {
    @Override
    public Rxe newRxe(Rxe.Builder builder, Environment environment) {
        return new Rxe(builder, environment);
    }

    @Override
    public Environment environment(Rxe rxe) {
        return rxe.environment;
    }

    @Override
    public Watch watchDevices(Rxe rxe, DeviceWatcher watcher) {
        return rxe.registry.watch(watcher);
    }

    @Override
    public void onFirstPacket(QueuePair queuePair, Runnable listener) {
        queuePair.onFirstPacket(listener);
    }

    @Override
    public String delayCauses(QueuePair queuePair) {
        return queuePair.delayCauses();
    }

    @Override
    public void requireShared(SendRequest request) {
        if (request.wr.unregistered != null) {
            Confinement.requireShared(request.wr.unregistered);
        }
    }

    @Override
    public void aboutToBlock(Rxe rxe) {
        rxe.devices().forEach(Device::handOver);
    }

    @Override
    public void refreshNetdevs(Rxe rxe) {
        rxe.netdevs.portEvent();
    }
}
