package io.jrxe.internal.transport;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.queue.Cq;
import io.jrxe.internal.queue.Cqe;
import io.jrxe.internal.queue.QpOwner;
import io.jrxe.internal.spi.Datagram;
import io.jrxe.internal.spi.PacketIo;
import io.jrxe.internal.transport.congestion.PeerPath;
import io.jrxe.internal.transport.io.DeviceTables;
import io.jrxe.internal.transport.io.EngineHost;
import io.jrxe.internal.transport.io.Flush;
import io.jrxe.internal.transport.io.IoContext;
import io.jrxe.internal.transport.io.QueuePairs;
import io.jrxe.internal.transport.io.TxScheduler;
import io.jrxe.internal.transport.qp.Qp;
import io.jrxe.internal.transport.qp.QpAttr;
import io.jrxe.internal.transport.qp.QpInitAttr;
import io.jrxe.internal.transport.qp.Requester;
import io.jrxe.internal.transport.qp.Responder;
import io.jrxe.internal.transport.rc.RcRequester;
import io.jrxe.internal.transport.rc.RcResponder;
import io.jrxe.internal.transport.unreliable.UcResponder;
import io.jrxe.internal.transport.unreliable.UdResponder;
import io.jrxe.internal.transport.unreliable.UnreliableRequester;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import java.io.IOException;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The transport of one lane: packets and time in, packets and completions out. It has no thread and never blocks.
 *
 * <p>Its owner holds one lock around every call here and on the queue pairs. It calls {@link #receive} when
 * something may have arrived or a timer is due, {@link #flush} after that and after a post, and {@link #finishCompletions}
 * before it unlocks.
 *
 * <p>Whatever is thrown in a queue pair's work fails that queue pair, and does not reach whoever runs the engine.
 */
public final class Engine implements Qp.Roles, QueuePairs {

    /** Timers run once the socket is empty, since it may hold the ACK that they await, or after this many datagrams. */
    private static final int DATAGRAMS_BEFORE_TIMERS = 64;

    public final MulticastGroups groups;
    public final IoContext io;
    private final PacketIo socket;
    private final TxScheduler txScheduler;
    private final QpTable qps;
    private final PeerPath.Table paths;

    private int datagramsSinceTimers;

    private boolean overrun;
    private @Nullable Cq ownersCq;
    private Cqe ownersEntry = new Cqe();

    /** The number is its place among the lanes of its device. */
    public Engine(
            int number,
            PacketIo socket,
            DeviceTables tables,
            DeviceOptions options,
            RandomGenerator random,
            EngineHost host) {
        this.socket = socket;
        long socketWindow = PeerPath.socketWindow(socket.features().socketBuffer());
        io = new IoContext(number, socket, tables, options, host, random, socketWindow, this);
        txScheduler = io.txScheduler;
        paths = new PeerPath.Table(io, socketWindow);

        qps = new QpTable(tables.qpNumbers, random);
        groups = new MulticastGroups(socket);
    }

    public Qp createQp(QpInitAttr initAttr, OptionalInt number, Object handle) {
        Qp qp = new Qp(io, this, initAttr, qps.takeNumber(number), handle);
        qps.add(qp);
        return qp;
    }

    public List<Qp> queuePairs() {
        return qps.snapshot();
    }

    public boolean has(Qp qp) {
        return qp.equals(qps.find(qp.number));
    }

    /** What waits for a batch leaves first, since the new state may drop it. */
    public void modifyQp(Qp qp, QpState to, QpAttr values, Set<QpAttr.Attribute> given) {
        boolean wasSqd = qp.state() == QpState.SQD;
        qp.flushAck();
        flushAll();
        qp.modify(to, values, given);
        if (wasSqd) {
            flushAll();
        }
    }

    public void destroyQp(Qp qp) {
        qp.flushAck();
        if (hasWork()) {
            flushAll();
        }
        qp.reset();
        if (qp.initAttr.type() == QpType.UD) {
            groups.detachAll(qp);
        }
        qps.remove(qp);
        QpOwner owner = qp.owner();
        if (owner != null) {
            owner.onClosed();
        }
    }

    @Override
    public Requester requester(Qp qp) {
        return qp.initAttr.type() == QpType.RC ? new RcRequester(qp, paths) : new UnreliableRequester(qp);
    }

    @Override
    public Responder responder(Qp qp) {
        return switch (qp.initAttr.type()) {
            case RC -> new RcResponder(qp);
            case UC -> new UcResponder(qp);
            case UD -> new UdResponder(qp);
        };
    }

    /** Takes one datagram, and returns false if there was none. It runs the timers too. */
    @DontInline
    public boolean receive(long nowNs) {
        io.setNow(nowNs);
        boolean heard = receiveDatagram();
        if (!heard || ++datagramsSinceTimers == DATAGRAMS_BEFORE_TIMERS) {
            datagramsSinceTimers = 0;
            io.timers.expire(nowNs);
        }
        finishCompletions();
        return heard;
    }

    /** Makes one pass of sending. {@link #hasWork} tells whether it has left anything. */
    public void flush(Flush what, long nowNs) {
        io.setNow(nowNs);
        try {
            txScheduler.transmit(what);
        } catch (RuntimeException | Error e) {
            io.dropLog.unexpected(e);
        }
    }

    /** Whether the next flush should take all the ACKs, and come at once. */
    public boolean acksAreUrgent() {
        return io.acks.areUrgent();
    }

    /** Whether a flush would send more than ACKs now. */
    public boolean hasSenders() {
        return txScheduler.hasSenders();
    }

    /** Whether a flush would send something now. */
    public boolean hasWork() {
        return txScheduler.hasWork();
    }

    /** Roughly, the bytes sent and received so far. */
    public long bytesMoved() {
        return io.rxDemux.receivedBytes() + io.txBatch.stagedBytes();
    }

    /** A CQ has overrun. Its QPs cannot be failed re-entrantly, so {@link #finishCompletions} does it later. */
    public void noteOverrun() {
        overrun = true;
    }

    /** From now on the entries of this CQ go to the owners of their queue pairs. */
    public void setOwnersCq(Cq cq) {
        ownersCq = cq;
    }

    /** Does what new completions call for, and what could not be done in the middle of a QP's work. */
    public void finishCompletions() {
        failOverrunQps();
        while (ownersCq != null && !ownersCq.isEmpty()) {
            ownersEntry = ownersCq.take(ownersEntry);
            Qp qp = qps.find(ownersEntry.qpNumber);
            QpOwner owner = qp == null ? null : qp.owner();
            if (owner != null) {
                owner.onCompletion(ownersEntry);
            }
        }
    }

    private void failOverrunQps() {
        while (overrun) {
            overrun = false;
            qps.snapshot().forEach(Qp::failIfOverrun);
        }
    }

    private void flushAll() {
        flush(Flush.ALL, io.host.nanoTime());
    }

    /** Only a queue pair that waits for its peer by time. A count of retries is its user's choice, and short. */
    @Override
    public void onTooLarge(AddressVector path, int destinationQp, String cause) {
        for (Qp qp : qps.snapshot()) {
            if (qp.attr.destinationQp == destinationQp && qp.peerTimeoutNs() > 0) {
                giveUp(qp, path, cause);
            }
        }
    }

    /** Fails the queue pair with this number, if it is connected along the path. */
    public void giveUp(int qpNumber, AddressVector path, String cause) {
        Qp qp = qps.find(qpNumber);
        if (qp != null) {
            giveUp(qp, path, cause);
        }
    }

    private void giveUp(Qp qp, AddressVector path, String cause) {
        AddressVector own = qp.attr.destination;
        if (own != null && own.way().equals(path.way())) {
            finishCompletions();
            qp.giveUp(cause);
        }
    }

    @Override
    public boolean receive(Packet packet, Datagram datagram) {
        UdpAddress destination = datagram.arrival.destination();
        boolean found;
        if (destination.isMulticast()) {
            List<Qp> members = groups.members(destination.address());
            found = !members.isEmpty() && packet.destinationQp() == PacketLayout.MULTICAST_QP;
            for (int i = 0; found && i < members.size(); i++) {
                members.get(i).receive(packet, datagram.source);
            }
        } else {
            Qp qp = qps.find(packet.destinationQp());
            found = qp != null;
            if (qp != null) {
                qp.receive(packet, datagram.source);
            }
        }
        failOverrunQps();
        return found;
    }

    private boolean receiveDatagram() {
        try {
            if (!socket.receive()) {
                return false;
            }
            io.rxDemux.dispatch();
            return true;
        } catch (IOException e) {
            // Some hosts report here that an earlier packet was turned away.
            io.dropLog.refused(io.address, 1, String.valueOf(e.getMessage()));
        } catch (RuntimeException | Error e) {
            io.dropLog.unexpected(e);
        }
        return false;
    }
}
