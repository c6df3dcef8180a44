package io.jrxe.internal.device;

import io.jrxe.internal.lane.Handoff;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.spi.Datagram;
import io.jrxe.internal.spi.FlowListener;
import io.jrxe.internal.transport.io.FlowState;
import io.jrxe.internal.transport.io.FlowTable;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.Flow;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A device's ports and flows, for its connection manager. Each method takes the lane lock, and does nothing once the device is
 * closed, unless it has a result to give.
 */
public final class DeviceFlows {
    private final DeviceContext device;
    private final Lane lane;
    private final FlowTable flows;

    public DeviceFlows(DeviceContext device) {
        this.device = device;
        lane = device.lane;
        flows = lane.engine.io.flows;
    }

    /** Keeps the device's own port until the result is run. Throws if it cannot be had. */
    public Runnable holdOwnPort() {
        call(() -> {
            flows.holdOwnPort();
            return this;
        });
        return () -> run(flows::releaseOwnPort);
    }

    /** Keeps a listener's port until the result is run. Throws if it cannot be had. */
    public Runnable listen(int port) {
        call(() -> {
            flows.listen(port);
            return this;
        });
        return () -> run(() -> flows.unlisten(port));
    }

    /** See {@link Link#awaitFreedPorts}. */
    public void awaitFreedPorts() {
        device.link.awaitFreedPorts();
    }

    /** The listener is called on the executor, with no lock held. */
    public void setListener(FlowListener events, Executor executor) {
        run(() -> flows.setListener(new FlowListener() {
            @Override
            public void onProbed(Flow flow, Mtu mtu, int cookie) {
                later(() -> events.onProbed(flow, mtu, cookie));
            }

            @Override
            public void onRefused(Flow flow) {
                later(() -> events.onRefused(flow));
            }

            @Override
            public void onDead(Flow flow, String cause) {
                later(() -> events.onDead(flow, cause));
            }

            private void later(Runnable task) {
                new Handoff(lane, executor, task).submit();
            }
        }));
    }

    /** Opens a flow from a free port. */
    public Flow dial(UdpAddress peer, boolean standard) {
        return call(() -> {
            try {
                return flows.dial(peer, standard);
            } catch (IOException e) {
                throw new RdmaException(
                        Reason.UNREACHABLE, "cannot open a socket to " + peer + ": " + e.getMessage(), e);
            }
        });
    }

    /** See {@link FlowTable#watch}. Null if the link cannot. */
    public @Nullable Flow watch(UdpAddress peer) {
        return this.<@Nullable Flow>call(() -> {
            try {
                return flows.watch(peer);
            } catch (IOException | RdmaException e) {
                return null;
            }
        });
    }

    /** See {@link FlowState#probe}. */
    public void probe(Flow flow, Mtu largest) {
        run(() -> {
            FlowState state = flows.find(flow.local, flow.remote);
            if (state != null) {
                state.probe(largest);
            }
        });
    }

    /** See {@link FlowState#isAnswered}. */
    public boolean isAnswered(Flow flow) {
        return lane.call(() -> {
            FlowState state = flows.find(flow.local, flow.remote);
            return state != null && state.isAnswered();
        });
    }

    /** What a request on this flow must bear. */
    public int cookie(Flow flow) {
        return lane.call(() -> flows.strangers.cookie(flow));
    }

    public void accept(Flow flow) {
        run(() -> flows.accept(flow));
    }

    public void close(Flow flow) {
        run(() -> flows.close(flow));
    }

    /** Fails the queue pair with this number, if it is on the flow. */
    public void giveUp(int qpNumber, Flow flow, String cause) {
        run(() -> lane.engine.giveUp(qpNumber, AddressVector.on(flow), cause));
    }

    /** Takes a packet that came to a wildcard socket, before the device had that port. */
    public void receive(UdpAddress source, int port, byte[] packet) {
        run(() -> {
            Datagram inbox = device.link.inbox();
            inbox.buffer.put(0, packet);
            inbox.set(
                    packet.length,
                    0,
                    source,
                    AddressVector.to(new UdpAddress(device.link.address().address(), port)));
            lane.engine.io.rxDemux.dispatch();
        });
    }

    /** What waits for a batch leaves first, since its socket may close. That also gives the engine the time. */
    private void run(Runnable action) {
        lane.run(() -> {
            if (!device.node.isClosed()) {
                lane.flush();
                action.run();
            }
        });
    }

    private <T extends @Nullable Object> T call(Supplier<T> action) {
        return lane.<T>call(() -> {
            if (device.node.isClosed()) {
                throw new RdmaException(Reason.DISCONNECTED, "the " + device + " was closed");
            }
            return action.get();
        });
    }
}
