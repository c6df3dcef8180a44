package io.jrxe.cma;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.internal.Bridge;
import io.jrxe.internal.DeviceWatcher;
import io.jrxe.internal.cm.Agent;
import io.jrxe.internal.work.Signal;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.RdmaException;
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
                throw new RdmaException(
                        refusal.reason(),
                        "cannot take QP 1; is there another connection manager? " + refusal.getMessage(),
                        refusal);
            }
        });
    }

    Collection<Station> all() {
        hub.assertLocked();
        return byDevice.values();
    }

    @Nullable
    Station of(Device device) {
        return byDevice.get(device);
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
            hub.run(() -> refusal = e);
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
        if (hub.isClosed() || station.device.isClosed()) {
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
