package io.jrxe.internal.transport.congestion;

import io.jrxe.internal.transport.io.IoContext;
import io.jrxe.internal.wire.AddressVector;
import java.util.HashMap;
import java.util.Map;

/** One flow, or the way from the device's own port to one remote device, which its RC QPs share. Its two directions congest apart. */
public final class PeerPath {
    private static final long MAX_SOCKET_WINDOW = 2 << 20;

    public final RttEstimator rtt = new RttEstimator();

    /** For our SENDs and WRITEs. */
    public final PeerCongestionWindow outbound;

    /** For the responses to our READs and atomics, which have no window at their sender. */
    public final PeerCongestionWindow inbound;

    private final AddressVector peer;
    private int users;

    private PeerPath(IoContext io, AddressVector peer, long socketWindow, int mtu) {
        this.peer = peer;
        outbound = newWindow(io, socketWindow, mtu);
        inbound = newWindow(io, socketWindow, mtu);
    }

    /** We cannot see the peer's socket buffer, so we take it to be like ours, which READ responses must fit anyway. */
    public static long socketWindow(int socketBuffer) {
        return Math.min(MAX_SOCKET_WINDOW, socketBuffer);
    }

    /** The cost of all that is on its way, in both directions. */
    public long inFlight() {
        return outbound.inFlight() + inbound.inFlight();
    }

    public boolean hasLowRate() {
        return outbound.control.lowRateOverdueNs() > 0 || inbound.control.lowRateOverdueNs() > 0;
    }

    /** An answer has come twice, so a packet was resent for nothing. */
    public void onDuplicate() {
        rtt.onDuplicateAck();
        outbound.control.onDuplicate();
        inbound.control.onDuplicate();
    }

    public boolean leadsTo(AddressVector other) {
        return peer.way().equals(other.way());
    }

    private PeerCongestionWindow newWindow(IoContext io, long socketWindow, int mtu) {
        int fixed = io.options.window();
        return new PeerCongestionWindow(
                io,
                rtt,
                fixed > 0 ? new CongestionControl.Fixed(fixed) : new AdaptiveWindow(io, peer, rtt, socketWindow, mtu));
    }

    /** A device's paths, each kept while a queue pair uses it. */
    public static final class Table {
        private final Map<Object, PeerPath> paths = new HashMap<>();
        private final IoContext io;
        private final long socketWindow;

        public Table(IoContext io, long socketWindow) {
            this.io = io;
            this.socketWindow = socketWindow;
        }

        /** The first user's MTU is taken for the path's. */
        public PeerPath acquire(AddressVector peer, int mtu) {
            PeerPath path = paths.computeIfAbsent(peer.way(), way -> new PeerPath(io, peer, socketWindow, mtu));
            path.users++;
            return path;
        }

        public void release(PeerPath path) {
            if (--path.users == 0) {
                paths.remove(path.peer.way());
            }
        }
    }
}
