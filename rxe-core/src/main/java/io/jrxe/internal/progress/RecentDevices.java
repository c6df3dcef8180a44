package io.jrxe.internal.progress;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;

/**
 * The devices that one thread has run lately, and whose loops may be standing by for it. What it waits for on one may
 * need work on another, as when it plays both ends of a connection. So it runs the others too while it spins, and hands
 * them to their loops before it blocks. One record serves all stacks, since a thread may use several.
 */
final class RecentDevices {
    private static final ThreadLocal<RecentDevices> OF_THREAD = ThreadLocal.withInitial(RecentDevices::new);
    private static final int CAPACITY = 4;

    /** A device that has had nothing to do this many times in a row is forgotten. */
    private static final int MAX_IDLE_POLLS = 256;

    /** Weak, so that a thread keeps no closed device alive. */
    private final List<WeakReference<Progress>> devices = new ArrayList<>(CAPACITY);

    private int idlePolls;

    static RecentDevices ofThisThread() {
        return OF_THREAD.get();
    }

    void add(WeakReference<Progress> device) {
        if (!devices.contains(device)) {
            if (devices.size() == CAPACITY) {
                devices.remove(0);
            }
            devices.add(device);
            idlePolls = 0;
        }
    }

    boolean hasOthers(WeakReference<Progress> current) {
        return devices.size() > 1 || (devices.size() == 1 && devices.get(0) != current);
    }

    /** With no lock held. Returns whether any had something to do. */
    boolean pollOthers(WeakReference<Progress> current) {
        boolean busy = false;
        for (int i = 0; i < devices.size(); i++) {
            Progress other = devices.get(i) == current ? null : devices.get(i).get();
            busy |= other != null && other.help();
        }
        idlePolls = busy ? 0 : idlePolls + 1;
        if (idlePolls == MAX_IDLE_POLLS) {
            releaseOthers(current);
        }
        return busy;
    }

    /** With no lock held. */
    void releaseOthers(WeakReference<Progress> current) {
        while (hasOthers(current)) {
            Progress other = devices.remove(devices.get(0) == current ? 1 : 0).get();
            if (other != null) {
                other.run(other::handOver);
            }
        }
    }
}
