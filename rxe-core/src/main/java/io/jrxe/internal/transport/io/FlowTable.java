package io.jrxe.internal.transport.io;

import static java.util.Objects.requireNonNull;

import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.spi.FlowListener;
import io.jrxe.internal.spi.PacketIo;
import io.jrxe.internal.spi.UdpSocket;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.Flow;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.RdmaException;
import io.netty.util.collection.IntObjectHashMap;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** A lane's flows, and the socket that each one's packets use. The first lane also has the ports, and proxies for all other flows. */
public final class FlowTable {
    /**
     * Before Linux 6.13 each packet is compared with all sockets of its address and port. So past this many, a port's flows
     * share the listener's. See "Many sockets" in bench/results.md.
     */
    public static final int MAX_SOCKETS_PER_PORT = 64;

    public final Strangers strangers;

    private final IoContext io;
    private final PacketIo link;
    private final RandomGenerator random;
    private final IntObjectHashMap<LocalPort> ports = new IntObjectHashMap<>();
    private @Nullable FlowListener listener;
    private int ownPortUsers;

    FlowTable(IoContext io, PacketIo link, RandomGenerator random) {
        this.io = io;
        this.link = link;
        this.random = random;
        strangers = new Strangers(io, random);
        ownPortUsers = link.hasOwnPort() ? 1 : 0;
    }

    public void setListener(FlowListener newListener) {
        listener = newListener;
    }

    /** Has the device keep its own port until {@link #releaseOwnPort}. Throws if that cannot be had. */
    public void holdOwnPort() {
        if (ownPortUsers == 0) {
            link.setOwnPort(true);
        }
        ownPortUsers++;
    }

    public void releaseOwnPort() {
        if (--ownPortUsers == 0) {
            link.setOwnPort(false);
        }
    }

    /** Answers probes on the port, and passes its MADs on. Throws if it cannot be had. */
    public void listen(int number) {
        LocalPort known = ports.get(number);
        UdpSocket shared = known != null && known.shared != null ? known.shared : link.bind(number);
        LocalPort port = port(number);
        port.shared = shared;
        port.listeners++;
    }

    /** Its flows carry on. Each gets a socket of its own if it can, so that the next listener can have the port. */
    public void unlisten(int number) {
        LocalPort port = requireNonNull(ports.get(number));
        if (--port.listeners == 0) {
            port.flows.values().forEach(state -> tryToConnect(port, state));
            tidy(number, port);
        }
    }

    /** Opens a flow from a free port. */
    public Flow dial(UdpAddress peer, boolean standard) throws IOException {
        UdpSocket socket = link.connect(0, peer);
        if (socket.address().port() != io.address.port()) {
            return add(socket, new Flow(socket.address(), peer, standard)).flow;
        }
        try {
            return dial(peer, standard); // a host may count 4791 among its free ports
        } finally {
            socket.close();
        }
    }

    /** Opens a flow that sends nothing, and hears the refusals of what the device's own port sends to the peer. */
    public Flow watch(UdpAddress peer) throws IOException {
        return add(link.connect(io.address.port(), peer), new Flow(io.address, peer, true)).flow;
    }

    /** Takes up a flow that a stranger has begun. A standard one has not proved its address, and gets no socket. */
    public void accept(Flow flow) {
        LocalPort port = ports.get(flow.local.port());
        if (port != null && port.shared != null && !port.flows.containsKey(flow.remote)) {
            FlowState state = new FlowState(io, flow, random.nextLong());
            port.flows.put(flow.remote, state);
            if (mayHaveSocket(flow)) {
                tryToConnect(port, state);
            }
            state.onAccepted();
        }
    }

    /** Whether {@link #accept} would try to give this flow a socket of its own. */
    public boolean mayHaveSocket(Flow flow) {
        LocalPort port = ports.get(flow.local.port());
        return port != null && port.shared != null && port.sockets < MAX_SOCKETS_PER_PORT && !flow.standard;
    }

    /** Takes up such a flow for the first lane. */
    public Flow acceptForFirstLane(Flow flow) throws IOException {
        add(link.connect(flow.local.port(), flow.remote), flow).onAccepted();
        return flow;
    }

    /** Lets the queue pairs here use a flow of another lane. */
    public void addProxy(Flow flow, UdpSocket socket) {
        add(socket, flow).isProxy = true;
    }

    public void close(Flow flow) {
        LocalPort port = ports.get(flow.local.port());
        FlowState state = port == null ? null : port.flows.remove(flow.remote);
        if (port != null && state != null) {
            io.timers.cancel(state);
            if (state.socket != null) {
                state.socket.close();
                port.sockets--;
            }
            tidy(flow.local.port(), port);
        }
    }

    public @Nullable FlowState find(UdpAddress local, UdpAddress remote) {
        LocalPort port = ports.get(local.port());
        return port == null ? null : port.flows.get(remote);
    }

    /** Whether the path is a flow, on which something has come since then. */
    public boolean hasHeard(AddressVector path, long sinceNs) {
        Flow flow = path.flow();
        FlowState state = flow == null ? null : find(flow.local, flow.remote);
        return state != null && state.heardNs - sinceNs > 0;
    }

    FlowListener listener() {
        return requireNonNull(listener);
    }

    boolean hasFlows() {
        return ports.values().stream().anyMatch(port -> !port.flows.isEmpty());
    }

    boolean listensOn(int number) {
        LocalPort port = ports.get(number);
        return port != null && port.listeners > 0;
    }

    /** The socket of a flow that has none of its own. */
    @Nullable
    UdpSocket sharedSocket(Flow flow) {
        LocalPort port = ports.get(flow.local.port());
        return port == null ? null : port.shared;
    }

    /** A host sends only a few refusals at a time, so the other flows to a server ask for theirs now. */
    void pingOthers(Flow refused) {
        for (LocalPort port : ports.values()) {
            FlowState other = port.flows.get(refused.remote);
            if (other != null) {
                other.pingIfUsed();
            }
        }
    }

    private FlowState add(UdpSocket socket, Flow flow) {
        FlowState state = new FlowState(io, flow, random.nextLong());
        state.socket = socket;
        LocalPort port = port(socket.address().port());
        port.flows.put(flow.remote, state);
        port.sockets++;
        return state;
    }

    private LocalPort port(int number) {
        LocalPort port = ports.get(number);
        if (port == null) {
            port = new LocalPort();
            ports.put(number, port);
        }
        return port;
    }

    private void tryToConnect(LocalPort port, FlowState state) {
        try {
            if (state.socket == null) {
                state.socket = link.connect(state.flow.local.port(), state.flow.remote);
                port.sockets++;
            }
        } catch (IOException | RdmaException noDescriptorOrNotLinux) {
            // The listener's socket serves it.
        }
    }

    private void tidy(int number, LocalPort port) {
        if (port.listeners == 0 && port.shared != null && port.sockets == port.flows.size()) {
            port.shared.close();
            port.shared = null;
        }
        if (port.shared == null && port.flows.isEmpty()) {
            ports.remove(number);
        }
    }

    private static final class LocalPort {
        final Map<UdpAddress, FlowState> flows = new HashMap<>(2);
        /** The listener's socket. */
        @Nullable
        UdpSocket shared;

        int listeners;
        /** How many of the flows have their own. */
        int sockets;
    }

    /** The least round trip of a path's pings, the first of which came before any data. */
    public long pingRttNs(AddressVector path) {
        Flow flow = path.flow();
        FlowState state = flow == null ? null : find(flow.local, flow.remote);
        return state == null ? Nanos.FOREVER : state.rttNs;
    }
}
