package io.jrxe.verbs;

import io.jrxe.internal.Bridge;
import io.jrxe.internal.DeviceWatcher;
import io.jrxe.internal.link.PcapWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A stack's open devices, and who watches and captures them. Its monitor is a leaf, and calls nobody. */
final class DeviceRegistry {
    private final List<DeviceWatcher> watchers = new ArrayList<>();
    private volatile List<Device> devices = List.of();
    private volatile List<Device> unreleased = List.of();
    private volatile List<Capture> captures = List.of();
    private boolean closed;

    List<Device> devices() {
        return devices;
    }

    /** The open devices, and those whose close has begun and not ended. */
    List<Device> unreleased() {
        return unreleased;
    }

    List<Capture> captures() {
        return captures;
    }

    List<PcapWriter> writers() {
        return captures.stream().map(capture -> capture.writer).toList();
    }

    synchronized void checkOpen() {
        if (closed) {
            throw new IllegalStateException("the Rxe is closed");
        }
    }

    /** Returns who is to be told. */
    synchronized List<DeviceWatcher> add(Device device) {
        checkOpen();
        devices = with(devices, device);
        unreleased = with(unreleased, device);
        return List.copyOf(watchers);
    }

    /** Returns who is to be told. */
    synchronized List<DeviceWatcher> remove(Device device) {
        List<Device> before = devices;
        devices = without(devices, device);
        return before.contains(device) ? List.copyOf(watchers) : List.of();
    }

    synchronized void forget(Device device) {
        unreleased = without(unreleased, device);
    }

    synchronized void add(Capture capture) {
        checkOpen();
        captures = with(captures, capture);
    }

    synchronized void remove(Capture capture) {
        captures = without(captures, capture);
    }

    Bridge.Watch watch(DeviceWatcher watcher) {
        List<Device> open;
        synchronized (this) {
            checkOpen();
            watchers.add(watcher);
            open = devices;
        }
        open.forEach(watcher::opened);
        return () -> {
            synchronized (this) {
                watchers.remove(watcher);
            }
        };
    }

    /** Takes no more devices, and returns who is to be told. */
    synchronized List<DeviceWatcher> close() {
        closed = true;
        return List.copyOf(watchers);
    }

    private static <T> List<T> with(List<T> list, T added) {
        return Stream.concat(list.stream(), Stream.of(added)).toList();
    }

    private static <T> List<T> without(List<T> list, T removed) {
        return list.stream().filter(element -> !element.equals(removed)).toList();
    }
}
