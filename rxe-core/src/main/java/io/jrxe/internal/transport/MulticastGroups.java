package io.jrxe.internal.transport;

import io.jrxe.internal.spi.PacketIo;
import io.jrxe.internal.transport.qp.Qp;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Which queue pairs are attached to which groups. The link is in an IP group while any queue pair is. */
public final class MulticastGroups {
    private final PacketIo socket;
    private final Map<InetAddress, List<Qp>> groups = new HashMap<>();

    MulticastGroups(PacketIo socket) {
        this.socket = socket;
    }

    List<Qp> members(InetAddress group) {
        return groups.getOrDefault(group, List.of());
    }

    public void attach(Qp qp, InetAddress group) {
        if (qp.initAttr.type() != QpType.UD || !group.isMulticastAddress()) {
            throw new IllegalArgumentException("only a UD queue pair attaches, and only to a multicast address, not "
                    + qp.initAttr.type() + " " + qp + " to " + group.getHostAddress());
        }
        qp.checkReaches(new UdpAddress(group, PacketLayout.ROCE_PORT));
        List<Qp> members = groups.computeIfAbsent(group, this::join);
        if (!members.contains(qp)) {
            members.add(qp);
        }
    }

    public void detach(Qp qp, InetAddress group) {
        if (!remove(qp, group)) {
            throw new IllegalArgumentException(qp + " is not attached to " + group.getHostAddress());
        }
    }

    /** Returns false if the queue pair was not attached. */
    private boolean remove(Qp qp, InetAddress group) {
        List<Qp> members = groups.get(group);
        if (members == null || !members.remove(qp)) {
            return false;
        }
        if (members.isEmpty()) {
            groups.remove(group);
            socket.leave(group);
        }
        return true;
    }

    void detachAll(Qp qp) {
        List.copyOf(groups.keySet()).forEach(group -> remove(qp, group));
    }

    private List<Qp> join(InetAddress group) {
        if (groups.size() >= Limits.MULTICAST_GROUPS) {
            throw new RdmaException(
                    Reason.LIMIT, "the device has its limit of " + Limits.MULTICAST_GROUPS + " multicast groups");
        }
        try {
            socket.join(group);
            return new ArrayList<>();
        } catch (IOException e) {
            throw new RdmaException(
                    Reason.ADDRESS_NOT_AVAILABLE,
                    socket.address() + " cannot join " + NetUtil.toAddressString(group) + ": " + e.getMessage(),
                    e);
        }
    }
}
