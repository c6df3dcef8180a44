package io.jrxe.internal.transport;

import io.jrxe.internal.link.Link;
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
final class MulticastGroups {
    private final Link link;
    private final Map<InetAddress, List<Qp>> groups = new HashMap<>();

    MulticastGroups(Link link) {
        this.link = link;
    }

    List<Qp> members(InetAddress group) {
        return groups.getOrDefault(group, List.of());
    }

    void attach(Qp qp, InetAddress group) {
        List<Qp> members = groups.computeIfAbsent(group, this::join);
        if (!members.contains(qp)) {
            members.add(qp);
        }
    }

    /** Returns false if the queue pair was not attached. */
    boolean detach(Qp qp, InetAddress group) {
        List<Qp> members = groups.get(group);
        if (members == null || !members.remove(qp)) {
            return false;
        }
        if (members.isEmpty()) {
            groups.remove(group);
            link.leave(group);
        }
        return true;
    }

    void detachAll(Qp qp) {
        List.copyOf(groups.keySet()).forEach(group -> detach(qp, group));
    }

    private List<Qp> join(InetAddress group) {
        if (groups.size() >= Limits.MULTICAST_GROUPS) {
            throw new RdmaException(
                    Reason.LIMIT, "the device has its limit of " + Limits.MULTICAST_GROUPS + " multicast groups");
        }
        try {
            link.join(group);
            return new ArrayList<>();
        } catch (IOException e) {
            throw new RdmaException(
                    Reason.ADDRESS_NOT_AVAILABLE,
                    link.address() + " cannot join " + NetUtil.toAddressString(group) + ": " + e.getMessage(),
                    e);
        }
    }
}
