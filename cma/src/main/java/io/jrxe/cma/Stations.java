package io.jrxe.cma;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.internal.Bridge;
import io.jrxe.internal.DeviceWatcher;
import io.jrxe.internal.cm.Agent;
import io.jrxe.internal.work.Signal;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** Keeps a {@link Station} on each device, and tells the ids when devices come and go. */
final class Stations implements DeviceWatcher {
    /** How long a closing device may pace its DREQs before it sends the rest at once. */
    private static final long FAREWELL_NS = SECONDS.toNanos(2);

    private final Hub hub;

    // Guarded by the state lock.
    private final Map<Device, Station> byDevice = new LinkedHashMap<>();
    private Bridge.@Nullable Watch watch;
    private @Nullable RdmaException refusal;

    Stations(Hub hub) {
        this.hub = hub;
    }

    void watch() {
        Bridge.Watch started = Bridge.get().watchDevices(hub.rxe, this);
        hub.run(() -> {
            watch = started;
            if (refusal != null) {
                throw refusal;
            }
        });
    }

    Collection<Station> all() {
        hub.assertLocked();
        return byDevice.values();
    }

    /** The station of a device that was just opened. Throws the reason if it has none. */
    Station of(Device device) {
        Station station = byDevice.get(device);
        if (station != null) {
            return station;
        }
        if (refusal != null && hub.rxe.devices().contains(device)) {
            throw refusal;
        }
        throw new RdmaException(Reason.DISCONNECTED, "the " + device + " was closed as it opened");
    }

    long sum(ToIntFunction<Agent> gauge) {
        return all().stream().map(station -> station.agent).mapToInt(gauge).sum();
    }

    @Override
    public void opened(Device device) {
        Station station;
        try {
            station = new Station(hub, device);
        } catch (RdmaException e) {
            String hint = e.reason() == Reason.IN_USE ? "; is there another connection manager? " : ": ";
            hub.run(() -> refusal = new RdmaException(e.reason(), "cannot take QP 1" + hint + e.getMessage(), e));
            return;
        } catch (IllegalStateException closedMeanwhile) {
            return;
        }
        if (hub.get(() -> add(station))) {
            station.start();
        } else {
            station.close();
        }
    }

    @Override
    public void closing(Device device) {
        Station station = hub.get(() -> {
            Station removed = byDevice.remove(device);
            if (removed != null) {
                removed.retire();
                List.copyOf(hub.ids).forEach(id -> id.deviceRemoved(removed));
            }
            return removed;
        });
        if (station != null) {
            awaitFarewells(station);
            station.close();
        }
    }

    @Override
    public void rxeClosing() {
        hub.close();
    }

    void close() {
        Bridge.Watch started = hub.get(() -> watch);
        if (started != null) {
            started.close();
        }
        hub.get(() -> List.copyOf(byDevice.keySet())).forEach(this::closing);
    }

    private boolean add(Station station) {
        // A device leaves the stack's list before its watchers are told, so one that is in it will yet be reported.
        if (hub.isClosed() || !hub.rxe.devices().contains(station.device)) {
            return false;
        }
        byDevice.put(station.device, station);
        for (Id id : hub.ids) {
            if (id.listener != null && id.state == CmId.State.LISTEN) {
                id.listener.deviceAdded(station);
            }
        }
        return true;
    }

    private void awaitFarewells(Station station) {
        Signal pause = new Signal(hub.scheduler);
        long deadlineNs = hub.scheduler.nanoTime() + FAREWELL_NS;
        try {
            while (hub.get(station.agent::hasUnsent) && deadlineNs - hub.scheduler.nanoTime() > 0) {
                Bridge.get().aboutToBlock(hub.rxe);
                pause.await(() -> false, MILLISECONDS.toNanos(5));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
