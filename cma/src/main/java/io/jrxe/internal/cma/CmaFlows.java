package io.jrxe.internal.cma;

import io.jrxe.internal.cm.RcSession;
import io.jrxe.internal.cm.Session;
import io.jrxe.internal.device.DeviceFlows;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.internal.spi.FlowListener;
import io.jrxe.internal.wire.Flow;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.RdmaException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The flows of one device: who uses each, and which one a new connection gets. Guarded by the state lock. */
final class CmaFlows implements FlowListener {
    /**
     * So many connections to one server get a flow each: as many as Netty has event loops. More would only split batches, so a later one
     * shares the newest flow of its driver. Rows: {@code endpoint callers-4 callers-200}.
     */
    static final int OWN_FLOWS_PER_SERVER = Math.max(4, 2 * Runtime.getRuntime().availableProcessors());

    private static final int MAX_STANDARD_SERVERS = 1024;

    /** Waits for the outcome of a flow's probe. */
    interface Prober {
        default void onProbed(Mtu mtu, int cookie) {}

        /** A reused flow has reached a listener before, so a fresh one may find another. */
        void onRefused(boolean reused);
    }

    /** A flow, and those who keep it open. */
    final class HeldFlow {
        final Flow flow;
        final Lane lane;
        private final Set<RcSession> sessions = new LinkedHashSet<>();
        private final Set<Prober> probers = new LinkedHashSet<>();
        private int holders;
        private @Nullable Object driver;
        /** Where new connections find it. */
        private @Nullable Map<UdpAddress, List<HeldFlow>> pool;

        private @Nullable Integer cookie;

        private HeldFlow(Flow flow) {
            this.flow = flow;
            lane = device.laneOf(flow);
            held.put(flow, this);
        }

        boolean isRetired() {
            return pool == null;
        }

        /** It takes no more connections. */
        void retire() {
            if (pool != null) {
                pool.computeIfPresent(
                        flow.remote, (server, flows) -> flows.remove(this) && flows.isEmpty() ? null : flows);
                pool = null;
            }
        }

        void release(Prober prober) {
            probers.remove(prober);
            release();
        }

        private void release() {
            if (--holders == 0) {
                retire();
                held.remove(flow);
                device.close(flow);
            }
        }

        private List<Prober> takeProbers() {
            List<Prober> taken = List.copyOf(probers);
            probers.clear();
            return taken;
        }
    }

    final DeviceFlows device;

    private final TrackedLock lock;
    private final Map<Flow, HeldFlow> held = new HashMap<>();
    // By server: the flows to its listener, the standard one, and the one that hears its refusals.
    private final Map<UdpAddress, List<HeldFlow>> dialled = new HashMap<>();
    private final Map<UdpAddress, List<HeldFlow>> standard = new HashMap<>();
    private final Map<UdpAddress, List<HeldFlow>> watches = new HashMap<>();
    /** The services whose last connection went the standard way. The oldest is forgotten. */
    private final Set<UdpAddress> standardServers = new LinkedHashSet<>();

    CmaFlows(DeviceFlows device, TrackedLock lock) {
        this.device = device;
        this.lock = lock;
    }

    /** Gives a connection its flow, and with it its lane, and probes that. Each of these four needs a {@link HeldFlow#release(Prober)}. */
    HeldFlow probeFor(Object driver, UdpAddress server, Mtu largest, Prober prober) {
        HeldFlow chosen = share(dialled, server, OWN_FLOWS_PER_SERVER, own -> driver.equals(own.driver));
        if (chosen == null) {
            chosen = add(dialled, device.dial(server, false, null));
            chosen.driver = driver;
        }
        return join(chosen, largest, prober);
    }

    /** Likewise, for a connection that has its lane. */
    HeldFlow probeOn(Lane lane, UdpAddress server, Mtu largest, Prober prober) {
        HeldFlow chosen = share(dialled, server, OWN_FLOWS_PER_SERVER, own -> own.lane == lane);
        return join(chosen != null ? chosen : add(dialled, device.dial(server, false, lane)), largest, prober);
    }

    /** A flow for standard packets from a free port, which only a jrxe can answer. */
    HeldFlow dialStandard(UdpAddress peer, Lane lane, Prober prober) {
        HeldFlow chosen = share(standard, peer, 1, own -> own.lane == lane);
        return join(chosen != null ? chosen : add(standard, device.dial(peer, true, lane)), Mtu.MTU_256, prober);
    }

    /** Hears if the peer's host refuses what the device's own port sends. Null if the link cannot. */
    @Nullable
    HeldFlow watch(UdpAddress peer, Prober prober) {
        HeldFlow chosen = share(watches, peer, 1, own -> true);
        if (chosen == null) {
            Flow flow = device.watch(peer);
            chosen = flow == null ? null : add(watches, flow);
        }
        return chosen == null ? null : join(chosen, Mtu.MTU_256, prober);
    }

    /** See {@link IbCmHost#hold}. */
    Runnable hold(Session session, boolean wantsLane) {
        Flow flow = session.route.flow();
        if (flow == null) {
            try {
                return device.holdOwnPort();
            } catch (RdmaException deviceClosed) {
                return () -> {};
            }
        }
        HeldFlow known = held.get(flow);
        if (known == null) {
            device.accept(flow, wantsLane);
        }
        HeldFlow own = known != null ? known : new HeldFlow(flow);
        own.holders++;
        if (session instanceof RcSession connection) {
            own.sessions.add(connection);
        }
        return () -> {
            own.sessions.remove(session);
            own.release();
        };
    }

    boolean wasStandard(UdpAddress server) {
        return standardServers.contains(server);
    }

    void setStandard(UdpAddress server, boolean isStandard) {
        standardServers.remove(server);
        if (isStandard && standardServers.add(server) && standardServers.size() > MAX_STANDARD_SERVERS) {
            standardServers.remove(standardServers.iterator().next());
        }
    }

    /** Takes the state lock. Another cookie means another process, to which the flow's connections are unknown. */
    @Override
    public void onProbed(Flow flow, Mtu mtu, int cookie) {
        withHeld(flow, own -> {
            if (own.cookie != null && own.cookie != cookie) {
                refuse(own);
            } else {
                own.cookie = cookie;
                own.takeProbers().forEach(prober -> prober.onProbed(mtu, cookie));
            }
        });
    }

    /** Takes the state lock. */
    @Override
    public void onRefused(Flow flow) {
        withHeld(flow, this::refuse);
    }

    /** Takes the state lock. */
    @Override
    public void onDead(Flow flow, String cause) {
        withHeld(flow, own -> {
            own.retire();
            for (RcSession session : List.copyOf(own.sessions)) {
                if (session.state() != Session.CmState.DREQ_RCVD) {
                    device.giveUp(session.localQpNumber(), flow, cause);
                }
                session.peerLost(cause);
            }
            refuse(own);
        });
    }

    private void refuse(HeldFlow own) {
        if (!own.flow.standard) {
            own.retire();
        }
        own.takeProbers().forEach(prober -> prober.onRefused(own.cookie != null));
    }

    private void withHeld(Flow flow, Consumer<HeldFlow> action) {
        lock.run(() -> {
            HeldFlow own = held.get(flow);
            if (own != null) {
                action.accept(own);
            }
        });
    }

    /** The newest of a server's flows that fits, once it has so many. */
    private static @Nullable HeldFlow share(
            Map<UdpAddress, List<HeldFlow>> pool, UdpAddress server, int most, Predicate<HeldFlow> fits) {
        List<HeldFlow> flows = pool.getOrDefault(server, List.of());
        return flows.size() < most
                ? null
                : flows.stream().filter(fits).reduce((older, newer) -> newer).orElse(null);
    }

    private HeldFlow add(Map<UdpAddress, List<HeldFlow>> pool, Flow flow) {
        HeldFlow own = new HeldFlow(flow);
        own.pool = pool;
        pool.computeIfAbsent(flow.remote, server -> new ArrayList<>(1)).add(own);
        return own;
    }

    private HeldFlow join(HeldFlow own, Mtu largest, Prober prober) {
        own.holders++;
        if (own.probers.isEmpty()) {
            device.probe(own.flow, largest);
        }
        own.probers.add(prober);
        return own;
    }
}
