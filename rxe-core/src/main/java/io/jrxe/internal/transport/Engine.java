package io.jrxe.internal.transport;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.memory.KeyTable;
import io.jrxe.internal.queue.Cq;
import io.jrxe.internal.queue.Cqe;
import io.jrxe.internal.runtime.Waitable;
import io.jrxe.internal.spi.Datagram;
import io.jrxe.internal.spi.PacketIo;
import io.jrxe.internal.transport.congestion.PeerPath;
import io.jrxe.internal.transport.io.EngineHost;
import io.jrxe.internal.transport.io.IoContext;
import io.jrxe.internal.transport.io.TxBatch;
import io.jrxe.internal.transport.io.TxScheduler;
import io.jrxe.internal.transport.io.TxScheduler.Pass;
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
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The transport of one device: packets and time in, packets and completions out. It has no thread and never blocks.
 *
 * <p>Its owner holds one lock around every call here and on the queue pairs. A poll is {@link #receive} and then
 * {@link #respond}. The owner polls when something may have arrived or {@link #nextDeadline} has come, polls or calls
 * {@link #sendHeld} soon after a post, and calls {@link #finishCompletions} before it unlocks.
 *
 * <p>Whatever is thrown in a queue pair's work fails that queue pair, and does not reach whoever runs the engine.
 */
public final class Engine implements Qp.Roles {
    private static final int DATAGRAMS_PER_POLL = 16;

    /** Timers run once the socket is empty, since it may hold the ACK that they await, or after this many datagrams. */
    private static final int DATAGRAMS_BEFORE_TIMERS = 64;

    /** Posts behind packets in flight are held until they fill a batch. */
    private static final int MAX_HELD_BYTES = 60 << 10;

    /** A poll sends the posts that have been held for this long. */
    private static final long MAX_HOLD_NS = MICROSECONDS.toNanos(30);

    public final KeyTable keys;
    public final MulticastGroups groups;
    public final IoContext io;
    private final PacketIo socket;
    private final TxScheduler txScheduler;
    private final QpTable qps;
    private final PeerPath.Table paths;

    private int datagramsSinceTimers;
    private int heldPosts;
    private long heldBytes;
    private long heldSinceNs;

    private boolean ranTimers;
    private boolean overrun;
    private Cq[] directCqs = {};
    private Cqe directEntry = new Cqe();

    public Engine(PacketIo socket, DeviceOptions options, RandomGenerator random, EngineHost host) {
        this.socket = socket;
        long socketWindow = PeerPath.socketWindow(socket.features().socketBuffer());
        io = new IoContext(socket, options, host, socketWindow, this::deliver);
        txScheduler = io.txScheduler;
        paths = new PeerPath.Table(io, socketWindow);
        keys = new KeyTable(random, Limits.KEYS);
        qps = new QpTable(random);
        groups = new MulticastGroups(socket);
    }

    public Qp createQp(QpInitAttr initAttr, OptionalInt number, Object handle) {
        Qp qp = new Qp(io, keys, this, initAttr, qps.freeNumber(number), handle);
        qps.add(qp);
        return qp;
    }

    public List<Qp> queuePairs() {
        return qps.snapshot();
    }

    public boolean has(Qp qp) {
        return qp.equals(qps.find(qp.number));
    }

    /** What is held leaves first, since the new state may drop it. */
    public void modifyQp(Qp qp, QpState to, QpAttr values, Set<QpAttr.Attribute> given) {
        boolean wasSqd = qp.state() == QpState.SQD;
        qp.flushAck();
        sendHeld();
        qp.modify(to, values, given);
        if (wasSqd) {
            sendHeld();
        }
    }

    public void destroyQp(Qp qp) {
        qp.flushAck();
        if (hasWork()) {
            sendHeld();
        }
        qp.reset();
        if (qp.initAttr.type() == QpType.UD) {
            groups.detachAll(qp);
        }
        qps.remove(qp);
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

    /**
     * Takes a bounded number of datagrams and runs the timers. Returns whether anything arrived.
     *
     * @param awaited what the caller wants to change
     * @param forOthers false if the caller wants to get back as soon as it does
     */
    @DontInline
    public boolean receive(long nowNs, @Nullable Waitable awaited, boolean forOthers) {
        io.setNow(nowNs);
        io.beginPoll(awaited);
        int version = awaited == null ? 0 : awaited.version();
        boolean wasSending = txScheduler.hasSenders();
        int datagrams = 0;
        while (datagrams < DATAGRAMS_PER_POLL) {
            if (!receiveDatagram()) {
                datagramsSinceTimers = DATAGRAMS_BEFORE_TIMERS;
                break;
            }
            datagrams++;
            finishCompletions();
            if ((!forOthers && awaited != null && awaited.version() != version)
                    || txScheduler.acksAreDue()
                    || txScheduler.hasSenders() != wasSending
                    || heldPosts > 0) {
                break;
            }
        }
        datagramsSinceTimers += datagrams;
        ranTimers = datagramsSinceTimers >= DATAGRAMS_BEFORE_TIMERS;
        if (ranTimers) {
            datagramsSinceTimers = 0;
            io.timers.expire(nowNs);
        }
        return datagrams > 0;
    }

    /**
     * Sends what is due after {@link #receive}.
     *
     * @param postExpected a caller has got what it wanted, and held posts and a message's ACK may wait for its next post
     */
    public void respond(boolean postExpected) {
        boolean holding = postExpected && !txScheduler.acksAreDue();
        if (!holding || ranTimers || heldPosts == 0 || io.now() - heldSinceNs >= MAX_HOLD_NS) {
            transmit(holding && io.hasDelivered() ? Pass.ACKS_IF_ANY_PACKET : Pass.ALL);
        }
        finishCompletions();
    }

    /**
     * Like {@link #respond}, while several callers are about to post. An ACK waits for its own QP's reply, so that one
     * wake-up of the peer's caller serves both.
     */
    public void respondAmongCallers(boolean holdPosts) {
        if (txScheduler.acksAreUrgent()) {
            transmit(Pass.ALL);
        } else {
            transmit(holdPosts ? Pass.STAGED : Pass.ACKS_OF_REPLIES);
        }
        finishCompletions();
    }

    /** Counts what was just posted, and returns whether it is worth holding for a batch. */
    public boolean hold(Qp qp, int count, long bytes) {
        heldSinceNs = heldPosts == 0 ? io.now() : heldSinceNs;
        heldPosts += count;
        heldBytes += bytes;
        // One batch should be filled while another is on its way: the other half of this queue, or other QPs' packets.
        boolean overlaps = heldPosts < qp.initAttr.sendDepth() / 2
                || heldBytes + (long) heldPosts * TxBatch.PACKET_COST <= qp.othersInFlight();
        return qp.expectsAck() && overlaps && heldPosts < socket.maxSegments() && heldBytes < MAX_HELD_BYTES;
    }

    /** Sends what is held, and drops the timers that would wake the loop for nothing. */
    public void idle() {
        sendHeld();
        io.timers.dropUnneeded();
    }

    /** Sends what is held. */
    public void sendHeld() {
        io.setNow(io.host.nanoTime());
        transmit(Pass.ALL);
    }

    /** Like {@link #sendHeld}, but ACKs that are not due yet leave only beside other packets. */
    public void sendPosts() {
        io.setNow(io.host.nanoTime());
        transmit(txScheduler.acksAreDue() ? Pass.ALL : Pass.ACKS_IF_ANY_PACKET);
    }

    /** Whether a poll would send more than ACKs now. */
    public boolean hasSenders() {
        return txScheduler.hasSenders();
    }

    public boolean holdsPosts() {
        return heldPosts > 0;
    }

    /** Whether a poll would send something now. */
    public boolean hasWork() {
        return txScheduler.hasWork();
    }

    public long nextDeadline() {
        return hasWork() ? io.now() : io.timers.nextDeadline(io.now());
    }

    /** As {@link #nextDeadline}, or a little later if that makes a sleep cheaper. */
    public long wakeUpTime() {
        return hasWork() ? io.now() : io.timers.wakeUpTime(io.now());
    }

    /** Roughly, the bytes sent and received so far. */
    public long bytesMoved() {
        return io.rxDemux.receivedBytes() + io.txBatch.stagedBytes();
    }

    /** A CQ has overrun. Its QPs cannot be failed re-entrantly, so {@link #finishCompletions} does it later. */
    public void noteOverrun() {
        overrun = true;
    }

    /** From now on the entries of this CQ go to {@link Qp#completionHandler}, and nobody polls it. */
    public void addDirectCq(Cq cq) {
        directCqs = Arrays.copyOf(directCqs, directCqs.length + 1);
        directCqs[directCqs.length - 1] = cq;
    }

    public void removeDirectCq(Cq cq) {
        directCqs = Arrays.stream(directCqs).filter(other -> other != cq).toArray(Cq[]::new);
    }

    /** Does what new completions call for, and what could not be done in the middle of a QP's work. */
    public void finishCompletions() {
        failOverrunQps();
        for (Cq cq : directCqs) {
            while (!cq.isEmpty()) {
                directEntry = cq.take(directEntry);
                Qp qp = qps.find(directEntry.qpNumber);
                if (qp != null && qp.completionHandler != null) {
                    qp.completionHandler.accept(directEntry);
                }
            }
        }
    }

    private void failOverrunQps() {
        while (overrun) {
            overrun = false;
            qps.snapshot().forEach(Qp::failIfOverrun);
        }
    }

    private boolean deliver(Packet packet, Datagram datagram) {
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

    private void transmit(Pass pass) {
        if (pass != Pass.STAGED) {
            heldPosts = 0;
            heldBytes = 0;
        }
        try {
            txScheduler.transmit(pass);
        } catch (RuntimeException | Error e) {
            io.dropLog.unexpected(e);
        }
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
