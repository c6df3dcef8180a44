package io.jrxe.internal.host;

import io.jrxe.internal.lockdep.Lockdep;
import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.runtime.WorkItem;
import io.jrxe.internal.runtime.WorkQueue;
import io.jrxe.verbs.RdmaException;
import java.net.InetAddress;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.function.BiConsumer;

/**
 * Keeps each port's view of its interface current.
 *
 * <p>Reading an interface takes the configuration lock (Linux: {@code rtnl}) and may be slow. So a query never does:
 * it returns a snapshot, which a refresh replaces. However many events come, one refresh of a port runs and one waits,
 * and nobody waits for a refresh.
 */
public final class NetdevMonitor implements AutoCloseable {
    public static final String CONFIGURATION_LOCK = "link.configuration";

    private static final int MAX_PORTS = 1 << 16;

    private final HostNetwork host;
    private final TrackedLock configuration;
    private final WorkQueue refreshes;
    private final Set<Port> ports = new CopyOnWriteArraySet<>();

    public NetdevMonitor(HostNetwork host, Scheduler scheduler, Lockdep lockdep) {
        this.host = host;
        configuration = lockdep.newLock(CONFIGURATION_LOCK);
        refreshes = new WorkQueue("netdev", 1, MAX_PORTS, scheduler, lockdep);
    }

    /** Reads the interface of an address now. */
    public NetdevState read(InetAddress address) {
        return configuration.get(() -> host.netdevOf(address));
    }

    /** Follows an address from this state on. The listener gets each change's old and new state, with no lock held. */
    public Port watch(InetAddress address, NetdevState state, BiConsumer<NetdevState, NetdevState> listener) {
        Port port = new Port(address, state, listener);
        try (Cleanup cleanup = new Cleanup()) {
            ports.add(port);
            cleanup.add(port::close);
            port.pollLater();
            cleanup.dismiss();
        }
        return port;
    }

    /** Something may have changed. Never blocks. */
    public void portEvent() {
        ports.forEach(port -> port.refresh.enqueue());
    }

    @Override
    public void close() {
        refreshes.close();
    }

    /** One device's interface. */
    public final class Port {
        private final InetAddress address;
        private final BiConsumer<NetdevState, NetdevState> listener;
        private final WorkItem refresh = refreshes.newWork("link.refresh", this::refresh);
        private volatile NetdevState snapshot;

        private Port(InetAddress address, NetdevState state, BiConsumer<NetdevState, NetdevState> listener) {
            this.address = address;
            this.listener = listener;
            snapshot = state;
        }

        /** Takes no lock and makes no system call. */
        public NetdevState query() {
            return snapshot;
        }

        public void close() {
            ports.remove(this);
            refresh.cancel();
        }

        private void refresh() {
            if (!ports.contains(this)) {
                return;
            }
            pollLater();
            NetdevState old = snapshot;
            NetdevState found;
            try {
                found = read(address);
            } catch (RdmaException cannotTell) {
                return; // a process short of descriptors still has its interfaces
            }
            NetdevState now =
                    found.hasAddress() ? found : new NetdevState(old.name(), old.index(), old.mtu(), false, false);
            if (!now.isSameAs(old)) {
                snapshot = now;
                listener.accept(old, now);
            }
        }

        private void pollLater() {
            if (host.pollIntervalNs() > 0) {
                refresh.enqueueAfter(host.pollIntervalNs());
            }
        }
    }
}
