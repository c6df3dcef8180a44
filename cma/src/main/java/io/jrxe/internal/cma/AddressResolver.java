package io.jrxe.internal.cma;

import static io.jrxe.internal.wire.Addresses.show;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId.State;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** An id's work on the address queue: its address, its route and its multicast groups. Guarded by the state lock. */
public final class AddressResolver {
    private static final long RETRY_NS = MILLISECONDS.toNanos(50);

    private record Join(InetAddress group, boolean sendOnly) {}

    private final CmIdPrivate id;
    private final CmaContext cma;
    private final IdWork work;
    private final List<Join> joining = new ArrayList<>(0);
    private final Set<Join> joined = new HashSet<>(0);
    private long deadlineNs;

    @Nullable
    FirstProbe firstProbe;

    AddressResolver(CmIdPrivate id, CmaContext cma) {
        this.id = id;
        this.cma = cma;
        work = new IdWork(id, cma.addressQueue, "cm address", Tracer.Point.RESOLVING, this::run);
    }

    void resolveAddress(InetSocketAddress destination, long timeoutNs) {
        id.remote = destination;
        id.state = State.ADDRESS_QUERY;
        deadlineNs = cma.scheduler.nanoTime() + timeoutNs;
        work.enqueueAfter(0);
    }

    public void resolveRoute() {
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

    public void leave(InetAddress group) {
        boolean member = joined.remove(new Join(group, false));
        if (!member
                && !joined.remove(new Join(group, true))
                && !joining.removeIf(join -> join.group().equals(group))) {
            throw new IllegalArgumentException(id + " has not joined " + show(group));
        }
        id.events.retract(event -> event.type() == CmEvent.Type.MULTICAST_JOIN
                && Objects.requireNonNull(event.peer().address())
                        .address()
                        .getAddress()
                        .equals(group));
        if (member && id.queuePair != null) {
            id.queuePair.detach(group);
        }
    }

    /** Attaches a queue pair that was made after the joins. */
    void attach(QueuePair queuePair) {
        joined.stream().filter(join -> !join.sendOnly()).forEach(join -> queuePair.attach(join.group()));
    }

    void endProbe() {
        if (firstProbe != null) {
            firstProbe.cancel();
            firstProbe = null;
        }
    }

    void cancel() {
        endProbe();
        work.cancel();
        joining.clear();
    }

    private void run() {
        cma.references.enter();
        try {
            if (id.state == State.ADDRESS_QUERY) {
                findDevice();
            } else if (id.state == State.ROUTE_QUERY) {
                findRoute();
            }
            cma.lock.run(() -> {
                joining.forEach(this::finish);
                joining.clear();
            });
        } finally {
            cma.references.exit();
        }
    }

    /** Asks the host with no lock held, since that takes system calls. */
    private void findDevice() {
        InetAddress destination = id.remoteAddress().getAddress();
        try {
            CmaDevice cmaDevice = cma.opener.toward(id, cma.lock.get(() -> id.options.peerUdpPort));
            cma.lock.run(() -> found(cmaDevice));
        } catch (RuntimeException e) {
            cma.lock.run(() -> notFound(CmError.of("cannot reach " + show(destination), e)));
        }
    }

    private void found(CmaDevice cmaDevice) {
        if (id.state != State.ADDRESS_QUERY) {
            return;
        }
        cmaDevice.requireOpen();
        long leftNs = deadlineNs - cma.scheduler.nanoTime();
        if (cmaDevice.verbsDevice.queryPort().isActive()) {
            id.settleOn(cmaDevice);
            id.state = State.ADDRESS_RESOLVED;
            id.events.post(new IdEvent(CmEvent.Type.ADDRESS_RESOLVED, id));
        } else if (leftNs > 0) {
            work.enqueueAfter(Math.min(leftNs, RETRY_NS));
        } else {
            notFound(CmError.timedOut(Reason.TIMED_OUT, linkDown(cmaDevice)));
        }
    }

    private void notFound(CmError failure) {
        if (id.state == State.ADDRESS_QUERY) {
            id.state = State.ADDRESS_BOUND;
            id.remote = null;
            id.events.post(new IdEvent(CmEvent.Type.ADDRESS_ERROR, id).withError(failure));
        }
    }

    /** Like {@link #findDevice}, it asks with no lock held. */
    private void findRoute() {
        CmaDevice cmaDevice = id.requireDevice();
        int udpPort = cma.lock.get(() -> id.options.peerUdpPort);
        Mtu carried = cmaDevice.pathMtu(new InetSocketAddress(id.remoteAddress().getAddress(), udpPort));
        cma.lock.run(() -> routeFound(cmaDevice, carried));
    }

    private void routeFound(CmaDevice cmaDevice, Mtu carried) {
        if (id.state != State.ROUTE_QUERY) {
            return;
        }
        if (cmaDevice.verbsDevice.queryPort().isActive()) {
            id.routeMtu = carried;
            id.pathMtu = Mtu.ofCode(Math.min(carried.code(), id.options.maxPathMtu.code()));
            probeOrFinish(cmaDevice);
        } else {
            id.state = State.ADDRESS_RESOLVED;
            id.events.post(
                    new IdEvent(CmEvent.Type.ROUTE_ERROR, id).withError(CmError.unreachable(linkDown(cmaDevice))));
        }
    }

    /** A server that has needed the standard way is likely to again, and is not waited for. Half the time is left for the connect. */
    private void probeOrFinish(CmaDevice cmaDevice) {
        if (id.options.driver != null
                && Dialer.seeksFlow(id)
                && !cmaDevice.flows.wasStandard(UdpAddress.of(id.remoteAddress()))) {
            firstProbe = new FirstProbe(id, Math.max(0, deadlineNs - cma.scheduler.nanoTime()) / 2, this::finishRoute);
            firstProbe.send();
        } else {
            finishRoute();
        }
    }

    private void finishRoute() {
        if (firstProbe != null) {
            id.lane = firstProbe.lane();
        }
        id.state = State.ROUTE_RESOLVED;
        id.events.post(new IdEvent(CmEvent.Type.ROUTE_RESOLVED, id));
    }

    private void finish(Join join) {
        try {
            if (!join.sendOnly() && id.queuePair != null) {
                id.queuePair.attach(join.group());
            }
            joined.add(join);
            AddressHandle group = id.options.handleTo(new InetSocketAddress(join.group(), id.options.peerUdpPort));
            id.events.post(new IdEvent(CmEvent.Type.MULTICAST_JOIN, id)
                    .withDestination(group, PacketLayout.MULTICAST_QP, SidrIdProtocol.Q_KEY));
        } catch (RdmaException | IllegalArgumentException | IllegalStateException e) {
            CmError failure = CmError.of("cannot join " + show(join.group()), e);
            id.events.post(new IdEvent(CmEvent.Type.MULTICAST_ERROR, id).withError(failure));
        }
    }

    private String linkDown(CmaDevice cmaDevice) {
        return "cannot reach " + show(id.remoteAddress().getAddress()) + ": the link of " + show(cmaDevice.address())
                + " is down";
    }
}
