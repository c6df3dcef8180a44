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
import org.jspecify.annotations.Nullable;

/** The flows of one device: who uses each, and which one a new connection gets. Guarded by the state lock. */
final class CmaFlows implements FlowListener {
    /**
     * So many connections to one server get a source port each. Later ones all share the newest, since spreading them would
     * split their batches. Row: {@code endpoint callers-200}.
     */
    static final int MAX_FLOWS_PER_SERVER = Integer.getInteger("flows", 8);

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

    /**
     * Gives a connection its flow, and probes that. Each of these three needs a {@link HeldFlow#release(Prober)}.
     *
     * @param lane null if the connection will follow the flow to any
     */
    HeldFlow probe(UdpAddress server, Mtu largest, @Nullable Lane lane, Prober prober) {
        HeldFlow chosen = share(dialled, server, lane, MAX_FLOWS_PER_SERVER);
        return join(chosen != null ? chosen : add(dialled, device.dial(server, false, lane)), largest, prober);
    }

    /** A flow for standard packets from a free port, which only a jrxe can answer. */
    HeldFlow dialStandard(UdpAddress peer, Lane lane, Prober prober) {
        HeldFlow chosen = share(standard, peer, lane, 1);
        return join(chosen != null ? chosen : add(standard, device.dial(peer, true, lane)), Mtu.MTU_256, prober);
    }

    /** Hears if the peer's host refuses what the device's own port sends. Null if the link cannot. */
    @Nullable
    HeldFlow watch(UdpAddress peer, Prober prober) {
        HeldFlow chosen = share(watches, peer, null, 1);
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

    /** The newest of a server's flows, once it has so many. */
    private static @Nullable HeldFlow share(
            Map<UdpAddress, List<HeldFlow>> pool, UdpAddress server, @Nullable Lane lane, int most) {
        List<HeldFlow> flows = new ArrayList<>(pool.getOrDefault(server, List.of()));
        flows.removeIf(own -> lane != null && own.lane != lane);
        return flows.size() < most ? null : flows.get(most - 1);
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
