package io.jrxe.cma;

import io.jrxe.internal.cm.Observer;
import io.jrxe.internal.cm.Session;
import io.jrxe.internal.cm.Surroundings.Service;
import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.internal.mad.IpHeader;
import io.jrxe.internal.mad.Message.Req;
import io.jrxe.internal.mad.Message.Request;
import java.net.InetSocketAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The listening part of an id: its backlog and, for a wildcard, a child on each device. Guarded by the state lock. */
final class Listener {
    static final int MAX_BACKLOG = 1024;

    private static final String REMEDY = "This listener was used before it was reclassified, so its handler lock shares"
            + " a class with those of connections. Make it with listen(portSpace, address, ...), or call"
            + " CmId.reclassifyForListen() before bind.";

    private final Id id;
    private final int backlog;
    private final Map<Station, TrackedLock> children = new LinkedHashMap<>();
    private int waiting;

    Listener(Id id, int backlog) {
        this.id = id;
        this.backlog = backlog == 0 ? MAX_BACKLOG : Math.min(backlog, MAX_BACKLOG);
        adviseIfMisclassified(id.mailbox.handlerLock);
        id.hub.stations.all().forEach(this::deviceAdded);
    }

    void deviceAdded(Station station) {
        if (id.station == null && PortTable.covers(id.localAddress().getAddress(), id.options, station.address())) {
            TrackedLock childLock = id.hub.lockdep.newLock(id.mailbox.handlerLock.lockClass());
            adviseIfMisclassified(childLock);
            children.put(station, childLock);
        }
    }

    void deviceRemoved(Station station) {
        children.remove(station);
    }

    List<TrackedLock> childLocks() {
        return List.copyOf(children.values());
    }

    /** What a request that comes to the device finds here. */
    Service serviceOn(Station station) {
        TrackedLock childLock = children.get(station);
        if (childLock == null && !station.equals(id.station)) {
            return Service.Unavailable.NO_LISTENER;
        } else if (waiting >= backlog || id.hub.ids.size() >= Hub.MAX_IDS) {
            return Service.Unavailable.BACKLOG_FULL;
        }
        return (Service.Listening) (session, port, request) -> admit(station, childLock, session, port, request);
    }

    void requestTaken() {
        waiting--;
    }

    private Observer admit(
            Station station, @Nullable TrackedLock childLock, Session session, int sourcePort, Request request) {
        Id accepted = id.hub.newId(id.portSpace, Mailbox.NOBODY, id.options.forRequestFrom(session.peer()));
        accepted.state = CmId.State.CONNECT;
        accepted.station = station;
        accepted.local =
                new InetSocketAddress(station.address(), id.localAddress().getPort());
        accepted.remote = new InetSocketAddress(session.peer().getAddress(), sourcePort);
        accepted.mailbox.holdInBacklogOf(this);
        waiting++;

        CmEvent event = new CmEvent(CmEvent.Type.CONNECT_REQUEST, accepted.api)
                .from(id.api)
                .carrying(request.privateData().from(IpHeader.BYTES));
        id.mailbox.post(request instanceof Req req ? event.offering(req.offer()) : event, childLock);
        return accepted.answer(session, request);
    }

    private void adviseIfMisclassified(TrackedLock lock) {
        if (!id.isReclassified()) {
            lock.advise(REMEDY);
        }
    }
}
