package io.jrxe.internal.device;

import static java.util.Objects.requireNonNull;

import io.jrxe.internal.lane.Handoff;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.spi.FlowListener;
import io.jrxe.internal.transport.io.FlowState;
import io.jrxe.internal.transport.io.FlowTable;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.Flow;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.internal.wire.WirePacket;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A device's ports and flows, for its connection manager, which makes one call at a time. Each method takes the lock of one lane
 * after another, and does nothing once the device is closed, unless it has a result to give.
 */
public final class DeviceFlows {
    public final Lane first;
    private final DeviceContext device;

    /** For the flows that are not on the first lane. */
    private final Map<Flow, ProxySocket> proxies = new HashMap<>();

    private @Nullable FlowListener events;
    private Executor executor = Runnable::run;

    public DeviceFlows(DeviceContext device) {
        this.device = device;
        first = device.lanes.first;
    }

    /** Keeps the device's own port until the result is run. Throws if it cannot be had. */
    public Runnable holdOwnPort() {
        call(first, flows -> {
            flows.holdOwnPort();
            return this;
        });
        return () -> run(first, FlowTable::releaseOwnPort);
    }

    /** Keeps a listener's port until the result is run. Throws if it cannot be had. */
    public Runnable listen(int port) {
        call(first, flows -> {
            flows.listen(port);
            return this;
        });
        return () -> run(first, flows -> flows.unlisten(port));
    }

    /** See {@link Link#awaitFreedPorts}. */
    public void awaitFreedPorts() {
        device.link.awaitFreedPorts();
    }

    /** The listener is called on the executor, with no lock held. */
    public void setListener(FlowListener listener, Executor newExecutor) {
        events = listener;
        executor = newExecutor;
        run(first, flows -> flows.setListener(new FlowEvents(first)));
    }

    public Lane laneOf(Flow flow) {
        ProxySocket proxy = proxies.get(flow);
        return proxy == null ? first : proxy.lane;
    }

    /** Opens a flow from a free port, on this lane or else on one that the device chooses. */
    public Flow dial(UdpAddress peer, boolean standard, @Nullable Lane lane) {
        try {
            return open(device.lanes.take(lane), flows -> flows.dial(peer, standard));
        } catch (UncheckedIOException e) {
            IOException cause = requireNonNull(e.getCause());
            throw new RdmaException(
                    Reason.UNREACHABLE, "cannot open a socket to " + peer + ": " + cause.getMessage(), cause);
        }
    }

    /** See {@link FlowTable#watch}. Null if the link cannot. */
    public @Nullable Flow watch(UdpAddress peer) {
        try {
            return open(first, flows -> flows.watch(peer));
        } catch (UncheckedIOException | RdmaException e) {
            return null;
        }
    }

    /** See {@link FlowState#probe}. */
    public void probe(Flow flow, Mtu largest) {
        run(laneOf(flow), flows -> {
            FlowState state = flows.find(flow.local, flow.remote);
            if (state != null) {
                state.probe(largest);
            }
        });
    }

    /** See {@link FlowState#isAnswered}. */
    public boolean isAnswered(Flow flow) {
        Lane lane = laneOf(flow);
        return lane.call(() -> {
            FlowState state = lane.engine.io.flows.find(flow.local, flow.remote);
            return state != null && state.isAnswered();
        });
    }

    /** What a request on this flow must bear. */
    public int cookie(Flow flow) {
        return first.call(() -> first.engine.io.flows.strangers.cookie(flow));
    }

    /** Without a socket of its own it stays on the first lane, whatever it wants. */
    public void accept(Flow flow, boolean wantsLane) {
        if (!wantsLane || !first.call(() -> first.engine.io.flows.mayHaveSocket(flow)) || !acceptOnOwnLane(flow)) {
            run(first, flows -> flows.accept(flow));
        }
    }

    public void close(Flow flow) {
        run(first, flows -> flows.close(flow));
        ProxySocket proxy = proxies.remove(flow);
        if (proxy != null) {
            proxy.run();
            run(proxy.lane, flows -> flows.close(flow));
            device.lanes.give(proxy.lane);
        }
    }

    /** Fails the queue pair with this number, if it is on the flow. */
    public void giveUp(int qpNumber, Flow flow, String cause) {
        for (Lane lane : List.of(laneOf(flow), first)) {
            run(lane, flows -> lane.engine.giveUp(qpNumber, AddressVector.on(flow), cause));
        }
    }

    /** Takes a packet that came to a wildcard socket, before the device had that port. */
    public void receive(UdpAddress source, int port, byte[] packet) {
        AddressVector arrival =
                AddressVector.to(new UdpAddress(device.link.address().address(), port));
        run(first, flows -> {
            device.link.inbox().set(new WirePacket(source, arrival, packet));
            first.engine.io.rxDemux.dispatch();
        });
    }

    private boolean acceptOnOwnLane(Flow flow) {
        Lane lane = device.lanes.take(null);
        try {
            return lane != first
                    && open(lane, flows -> flows.acceptForFirstLane(flow)).equals(flow);
        } catch (UncheckedIOException | RdmaException noDescriptor) {
            return false;
        }
    }

    /** The lane has been taken, and is given back if this throws. */
    private Flow open(Lane lane, Opening opening) {
        try (Cleanup cleanup = new Cleanup()) {
            cleanup.add(() -> device.lanes.give(lane));
            Flow flow = call(lane, flows -> {
                flows.setListener(new FlowEvents(lane));
                try {
                    return opening.open(flows);
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
            if (lane != first) {
                cleanup.add(() -> run(lane, flows -> flows.close(flow)));
                ProxySocket proxy = new ProxySocket(first, lane, flow);
                run(first, flows -> flows.addProxy(flow, proxy));
                proxies.put(flow, proxy);
            }
            cleanup.dismiss();
            return flow;
        }
    }

    /** What waits for a batch leaves first, since its socket may close. That also gives the engine the time. */
    private void run(Lane lane, Consumer<FlowTable> action) {
        lane.run(() -> {
            if (!device.node.isClosed()) {
                lane.flush();
                action.accept(lane.engine.io.flows);
            }
        });
    }

    private <T> T call(Lane lane, Function<FlowTable, T> action) {
        return lane.call(() -> {
            if (device.node.isClosed()) {
                throw new RdmaException(Reason.DISCONNECTED, "the " + device + " was closed");
            }
            lane.flush();
            return action.apply(lane.engine.io.flows);
        });
    }

    private interface Opening {
        Flow open(FlowTable flows) throws IOException;
    }

    /** Takes the events of one lane's flows to the executor. */
    private final class FlowEvents implements FlowListener {
        private final Lane lane;
        private final FlowListener listener = requireNonNull(events);

        FlowEvents(Lane lane) {
            this.lane = lane;
        }

        @Override
        public void onProbed(Flow flow, Mtu mtu, int cookie) {
            later(() -> listener.onProbed(flow, mtu, cookie));
        }

        @Override
        public void onRefused(Flow flow) {
            later(() -> listener.onRefused(flow));
        }

        @Override
        public void onDead(Flow flow, String cause) {
            later(() -> listener.onDead(flow, cause));
        }

        private void later(Runnable task) {
            new Handoff(lane, executor, task).submit();
        }
    }
}
