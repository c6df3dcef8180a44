package io.jrxe.cma;

import static io.jrxe.cma.Arguments.show;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.cma.CmId.State;
import io.jrxe.internal.cma.Tracer;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.PortInfo;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** An id's work on the address queue: its address, its route and its multicast groups. Guarded by the state lock. */
final class Resolver {
    private static final long RETRY_NS = MILLISECONDS.toNanos(50);
    private static final int MULTICAST_QP = 0xFFFFFF;

    private record Join(InetAddress group, boolean sendOnly) {}

    private final Id id;
    private final Hub hub;
    private final IdWork work;
    private final List<Join> joining = new ArrayList<>(0);
    private final Set<Join> joined = new HashSet<>(0);
    private long deadlineNs;

    Resolver(Id id, Hub hub) {
        this.id = id;
        this.hub = hub;
        work = new IdWork(id, hub.addressQueue, "cm address", Tracer.Point.RESOLVING, this::run);
    }

    void resolveAddress(InetSocketAddress destination, long timeoutNs) {
        id.remote = destination;
        id.state = State.ADDRESS_QUERY;
        deadlineNs = hub.scheduler.nanoTime() + timeoutNs;
        work.enqueueAfter(0);
    }

    void resolveRoute() {
        id.state = State.ROUTE_QUERY;
        work.enqueueAfter(0);
    }

    void join(InetAddress group, boolean sendOnly) {
        if (!group.isMulticastAddress()) {
            throw new IllegalArgumentException(show(group) + " is not a multicast address");
        }
        for (Join join : List.of(new Join(group, true), new Join(group, false))) {
            if (joining.contains(join) || joined.contains(join)) {
                throw new RdmaException(Reason.IN_USE, id + " has joined " + show(group) + " already");
            }
        }
        joining.add(new Join(group, sendOnly));
        work.enqueueAfter(0);
    }

    void leave(InetAddress group) {
        boolean member = joined.remove(new Join(group, false));
        if (!member
                && !joined.remove(new Join(group, true))
                && !joining.removeIf(join -> join.group().equals(group))) {
            throw new IllegalArgumentException(id + " has not joined " + show(group));
        }
        id.mailbox.retract(event -> event.type() == CmEvent.Type.MULTICAST_JOIN
                && event.addressHandle().address().getAddress().equals(group));
        if (member && id.queuePair != null) {
            id.queuePair.detach(group);
        }
    }

    /** Attaches a queue pair that was made after the joins. */
    void attach(QueuePair queuePair) {
        joined.stream().filter(join -> !join.sendOnly()).forEach(join -> queuePair.attach(join.group()));
    }

    void cancel() {
        work.cancel();
        joining.clear();
    }

    private void run() {
        hub.references.enter();
        try {
            if (id.state == State.ADDRESS_QUERY) {
                findDevice();
            }
            hub.run(() -> {
                if (id.state == State.ROUTE_QUERY) {
                    findRoute();
                }
                joining.forEach(this::finish);
                joining.clear();
            });
        } finally {
            hub.references.exit();
        }
    }

    /** Asks the host with no lock held, since that takes system calls. */
    private void findDevice() {
        InetAddress destination = id.remoteAddress().getAddress();
        try {
            Station station = hub.opener.toward(destination, hub.get(() -> id.options.peerUdpPort), id.station);
            hub.run(() -> found(station));
        } catch (RuntimeException e) {
            hub.run(() -> notFound(Failure.of("cannot reach " + show(destination), e)));
        }
    }

    private void found(Station station) {
        if (id.state != State.ADDRESS_QUERY) {
            return;
        }
        station.requireOpen();
        long leftNs = deadlineNs - hub.scheduler.nanoTime();
        if (station.device.queryPort().isActive()) {
            id.settleOn(station);
            id.state = State.ADDRESS_RESOLVED;
            id.mailbox.post(new CmEvent(CmEvent.Type.ADDRESS_RESOLVED, id.api));
        } else if (leftNs > 0) {
            work.enqueueAfter(Math.min(leftNs, RETRY_NS));
        } else {
            notFound(Failure.timedOut(Reason.TIMED_OUT, linkDown(station)));
        }
    }

    private void notFound(Failure failure) {
        if (id.state == State.ADDRESS_QUERY) {
            id.state = State.ADDRESS_BOUND;
            id.remote = null;
            id.mailbox.post(new CmEvent(CmEvent.Type.ADDRESS_ERROR, id.api).failing(failure));
        }
    }

    private void findRoute() {
        Station station = id.requireStation();
        PortInfo port = station.device.queryPort();
        if (port.isActive()) {
            id.pathMtu = Mtu.ofCode(Math.min(port.activeMtu().code(), id.options.maxPathMtu.code()));
            id.state = State.ROUTE_RESOLVED;
            id.mailbox.post(new CmEvent(CmEvent.Type.ROUTE_RESOLVED, id.api));
        } else {
            id.state = State.ADDRESS_RESOLVED;
            id.mailbox.post(
                    new CmEvent(CmEvent.Type.ROUTE_ERROR, id.api).failing(Failure.unreachable(linkDown(station))));
        }
    }

    private void finish(Join join) {
        try {
            if (!join.sendOnly() && id.queuePair != null) {
                id.queuePair.attach(join.group());
            }
            joined.add(join);
            AddressHandle group = id.options.handleTo(new InetSocketAddress(join.group(), id.options.peerUdpPort));
            id.mailbox.post(new CmEvent(CmEvent.Type.MULTICAST_JOIN, id.api)
                    .pointingTo(group, MULTICAST_QP, ServiceQuery.Q_KEY));
        } catch (RdmaException | IllegalArgumentException | IllegalStateException e) {
            Failure failure = Failure.of("cannot join " + show(join.group()), e);
            id.mailbox.post(new CmEvent(CmEvent.Type.MULTICAST_ERROR, id.api).failing(failure));
        }
    }

    private String linkDown(Station station) {
        return "cannot reach " + show(id.remoteAddress().getAddress()) + ": the link of " + show(station.address())
                + " is down";
    }
}
