package io.jrxe.internal.cma;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.internal.cm.IbCmHost.Service;
import io.jrxe.internal.cm.Session;
import io.jrxe.internal.cm.SessionListener;
import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.internal.mad.CmMessage.Req;
import io.jrxe.internal.mad.CmMessage.Request;
import io.jrxe.internal.mad.CmaHeader;
import io.jrxe.internal.wire.Flow;
import java.net.InetSocketAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The listening part of an id: its backlog and, for a wildcard, a child on each device. Guarded by the state lock. */
final class ListenState {
    static final int MAX_BACKLOG = 1024;

    private static final String REMEDY = "This listener was used before it was reclassified, so its handler lock shares"
            + " a class with those of connections. Make it with listen(portSpace, address, ...), or call"
            + " CmId.reclassifyForListen() before bind.";

    private final CmIdPrivate id;
    private final int backlog;
    private final Map<CmaDevice, TrackedLock> children = new LinkedHashMap<>();
    final ListenerPorts ports;
    private int waiting;

    ListenState(CmIdPrivate id, int backlog, ListenerPorts ports) {
        this.id = id;
        this.ports = ports;
        this.backlog = backlog == 0 ? MAX_BACKLOG : Math.min(backlog, MAX_BACKLOG);
        adviseIfMisclassified(id.events.handlerLock);
        id.cma.devices.all().forEach(this::deviceAdded);
    }

    void deviceAdded(CmaDevice cmaDevice) {
        if (id.cmaDevice == null && PortTable.covers(id.localAddress().getAddress(), id.options, cmaDevice.address())) {
            TrackedLock childLock = id.cma.lockdep.newLock(id.events.handlerLock.lockClass());
            adviseIfMisclassified(childLock);
            children.put(cmaDevice, childLock);
            ports.deviceAdded(cmaDevice);
        }
    }

    void deviceRemoved(CmaDevice cmaDevice) {
        children.remove(cmaDevice);
        ports.deviceRemoved(cmaDevice);
    }

    List<TrackedLock> childLocks() {
        return List.copyOf(children.values());
    }

    /** What a request that comes to the device finds here. */
    Service serviceOn(CmaDevice cmaDevice) {
        TrackedLock childLock = children.get(cmaDevice);
        if (childLock == null && !cmaDevice.equals(id.cmaDevice)) {
            return Service.Unavailable.NO_LISTENER;
        } else if (waiting >= backlog || id.cma.ids.size() >= CmaContext.MAX_IDS) {
            return Service.Unavailable.BACKLOG_FULL;
        }
        return new Service.Listening() {
            @Override
            public boolean hasOwnPort() {
                return ports.hasServicePort() && cmaDevice.usesFlows;
            }

            @Override
            public SessionListener requested(Session session, CmaHeader header, Request request) {
                return admit(cmaDevice, childLock, session, header, request);
            }
        };
    }

    boolean givesLanesOn(int port) {
        return id.options.driver != null && id.localAddress().getPort() == port;
    }

    void requestTaken() {
        waiting--;
    }

    private SessionListener admit(
            CmaDevice cmaDevice, @Nullable TrackedLock childLock, Session session, CmaHeader header, Request request) {
        InetSocketAddress seen = session.route.destination().socketAddress();
        CmIdPrivate accepted = id.cma.newId(id.portSpace, IdEventQueue.NOBODY, id.options.forRequestFrom(seen));
        accepted.state = CmId.State.CONNECT;
        accepted.cmaDevice = cmaDevice;
        Flow flow = session.route.flow();
        accepted.lane = flow != null && id.options.driver != null ? cmaDevice.flows.device.laneOf(flow) : null;
        accepted.local =
                new InetSocketAddress(cmaDevice.address(), id.localAddress().getPort());
        // Clients behind one NAT may have the same port of their own.
        boolean translated = !header.source().getAddress().equals(seen.getAddress());
        accepted.remote = translated
                ? seen
                : new InetSocketAddress(seen.getAddress(), header.source().getPort());
        accepted.events.holdInBacklogOf(this);
        waiting++;

        IdEvent event = new IdEvent(CmEvent.Type.CONNECT_REQUEST, accepted)
                .withListener(id)
                .withPrivateData(request.privateData().from(CmaHeader.BYTES));
        id.events.post(
                request instanceof Req req
                        ? event.withPeerQp(req.qp(), req.path().retryCount())
                        : event,
                childLock);
        return accepted.answer(session, request);
    }

    private void adviseIfMisclassified(TrackedLock lock) {
        if (!id.isReclassified()) {
            lock.advise(REMEDY);
        }
    }
}
