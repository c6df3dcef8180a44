package io.jrxe.internal.cma;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.internal.device.DeviceContext;
import io.jrxe.internal.device.DeviceWatcher;
import io.jrxe.internal.runtime.Signal;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Keeps a {@link CmaDevice} on each device, and tells the ids when devices come and go. */
final class CmaDevices implements DeviceWatcher {
    /** How long a closing device may pace its DREQs before it sends the rest at once. */
    private static final long DREQ_PACING_NS = SECONDS.toNanos(2);

    private final CmaContext cma;

    // Guarded by the state lock.
    private final Map<Device, CmaDevice> byDevice = new LinkedHashMap<>();
    private @Nullable Runnable watch;
    private @Nullable RdmaException refusal;

    CmaDevices(CmaContext cma) {
        this.cma = cma;
    }

    void watch() {
        Runnable started = cma.stack.watch(this);
        cma.lock.run(() -> {
            watch = started;
            if (refusal != null) {
                throw refusal;
            }
        });
    }

    Collection<CmaDevice> all() {
        cma.lock.assertHeld();
        return byDevice.values();
    }

    /** The CM of a device that was just opened. Throws the reason if it has none. */
    CmaDevice of(Device device) {
        CmaDevice cmaDevice = byDevice.get(device);
        if (cmaDevice != null) {
            return cmaDevice;
        }
        if (refusal != null && cma.rxe.devices().contains(device)) {
            throw refusal;
        }
        throw new RdmaException(Reason.DISCONNECTED, "the " + device + " was closed as it opened");
    }

    @Override
    public void opened(DeviceContext context) {
        CmaDevice cmaDevice;
        try {
            cmaDevice = new CmaDevice(cma, (Device) context.handle);
        } catch (RdmaException e) {
            String hint = e.reason() == Reason.IN_USE ? "; is there another connection manager? " : ": ";
            cma.lock.run(() -> refusal = new RdmaException(e.reason(), "cannot take QP 1" + hint + e.getMessage(), e));
            return;
        } catch (IllegalStateException closedMeanwhile) {
            return;
        }
        if (cma.lock.get(() -> add(cmaDevice))) {
            cmaDevice.gsiQp.drainSoon();
        } else {
            cmaDevice.close();
        }
    }

    @Override
    public void closing(DeviceContext context) {
        drain(context.handle::equals);
        remove((Device) context.handle);
    }

    @Override
    public void exiting() {
        drain(device -> true);
    }

    /** Takes the state lock, and then waits. */
    void drain(Predicate<Device> chosen) {
        Drain.runAll(cma.lock.get(() -> byDevice.values().stream()
                .filter(cmaDevice -> chosen.test(cmaDevice.verbsDevice))
                .map(cmaDevice -> cmaDevice.drain)
                .toList()));
    }

    private void remove(Device device) {
        CmaDevice cmaDevice = cma.lock.get(() -> {
            CmaDevice removed = byDevice.remove(device);
            if (removed != null) {
                removed.retire();
                List.copyOf(cma.ids).forEach(id -> id.deviceRemoved(removed));
            }
            return removed;
        });
        if (cmaDevice != null) {
            awaitPendingDreqs(cmaDevice);
            cmaDevice.close();
        }
    }

    @Override
    public void rxeClosing() {
        cma.close();
    }

    void close() {
        Runnable started = cma.lock.get(() -> watch);
        if (started != null) {
            started.run();
        }
        cma.lock.get(() -> List.copyOf(byDevice.keySet())).forEach(this::remove);
    }

    private boolean add(CmaDevice cmaDevice) {
        // A device leaves the stack's list before its watchers are told, so one that is in it will yet be reported.
        if (cma.isClosed() || !cma.rxe.devices().contains(cmaDevice.verbsDevice)) {
            return false;
        }
        byDevice.put(cmaDevice.verbsDevice, cmaDevice);
        cma.listeners.forEach(listener -> listener.deviceAdded(cmaDevice));
        return true;
    }

    private void awaitPendingDreqs(CmaDevice cmaDevice) {
        Signal pause = new Signal(cma.scheduler);
        long deadlineNs = cma.scheduler.nanoTime() + DREQ_PACING_NS;
        try {
            while (cma.lock.get(cmaDevice.ibCm::hasUnsent) && deadlineNs - cma.scheduler.nanoTime() > 0) {
                cma.stack.aboutToBlock();
                pause.await(() -> false, MILLISECONDS.toNanos(5));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
