package io.jrxe.internal.transport.qp;

import io.jrxe.internal.jfr.FlightEvents;
import io.jrxe.internal.memory.KeyTable;
import io.jrxe.internal.memory.Pd;
import io.jrxe.internal.queue.MessageSink;
import io.jrxe.internal.queue.QpOwner;
import io.jrxe.internal.queue.QpOwner.ReceivePolicy;
import io.jrxe.internal.queue.SendWqe;
import io.jrxe.internal.queue.SendWr;
import io.jrxe.internal.transport.congestion.CnpRateLimiter;
import io.jrxe.internal.transport.io.IoContext;
import io.jrxe.internal.transport.qp.QpAttr.Attribute;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.internal.wire.Flow;
import io.jrxe.internal.wire.Opcode;
import io.jrxe.internal.wire.Operation;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.AsyncEvent;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.RdmaException;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A queue pair's state machine. Its {@link Requester} and {@link Responder} do the work. */
public final class Qp implements Pd.Member {
    public final int number;
    public final QpInitAttr initAttr;

    public final IoContext io;
    public final KeyTable keys;
    final int service;
    public final CnpRateLimiter cnpLimiter;
    public QpAttr attr = new QpAttr();
    public int mtu = attr.pathMtu.bytes();

    @Nullable
    MessageSink sink;

    private final Roles roles;
    private final Object handle;
    private @Nullable QpOwner owner;
    private ReceivePolicy receivePolicy = ReceivePolicy.STANDARD;
    private Requester requester;
    private Responder responder;
    private QpState state = QpState.RESET;
    private @Nullable String failure;
    private boolean draining;
    private boolean heardFromPeer;
    private boolean hasRaisedEvents;
    private boolean holdsOwnPort;
    private Runnable onFirstPacket = () -> {};

    public Qp(IoContext io, Roles roles, QpInitAttr initAttr, int number, Object handle) {
        keys = io.tables.keys;
        this.roles = roles;
        this.io = io;
        this.initAttr = initAttr;
        this.number = number;
        this.handle = handle;
        service = switch (initAttr.type()) {
            case RC -> Opcode.RC;
            case UC -> Opcode.UC;
            case UD -> Opcode.UD;
        };
        cnpLimiter = new CnpRateLimiter(io, this::resume, this::abort);
        requester = roles.requester(this);
        responder = roles.responder(this);
    }

    @Override
    public Pd domain() {
        return initAttr.domain();
    }

    @Override
    public long lane() {
        return io.lane;
    }

    public QpState state() {
        return state;
    }

    /** Null for a queue pair that its user runs. */
    public @Nullable QpOwner owner() {
        return owner;
    }

    public void setOwner(QpOwner newOwner) {
        owner = newOwner;
        receivePolicy = newOwner.receivePolicy();
        sink = newOwner.sink();
    }

    /** How long the peer may be silent, or 0 to go by the ACK timeout and the retry count. */
    public long peerTimeoutNs() {
        long ownersNs = owner == null ? 0 : owner.peerTimeoutNs();
        return ownersNs > 0 ? ownersNs : attr.peerTimeoutNs;
    }

    public String peerTimeoutOption() {
        return owner == null ? "CmId.setAckTimeout" : owner.peerTimeoutOption();
    }

    /** Whether a message that finds no receive should wait for one. */
    public boolean expectsReceives() {
        return receivePolicy == ReceivePolicy.REPLENISHED;
    }

    boolean reusesReceive() {
        return receivePolicy == ReceivePolicy.REUSED;
    }

    /** The first failure, while the state is ERR or SQE. */
    public @Nullable String failure() {
        return failure;
    }

    public boolean hasRaisedEvents() {
        return hasRaisedEvents;
    }

    /** What holds its oldest request up, as the end of a sentence, or nothing. */
    public String delayCauses() {
        return requester.delayCauses();
    }

    public void onFirstPacket(Runnable listener) {
        onFirstPacket = listener;
    }

    public void query(QpAttr into) {
        into.copy(attr, EnumSet.allOf(Attribute.class));
        into.sendPsn = requester.nextPsn();
        into.receivePsn = responder.expectedPsn();
    }

    public QpSnapshot snapshot() {
        QpSnapshot seen = new QpSnapshot(this);
        requester.describe(seen);
        seen.receivePsn = responder.expectedPsn();
        seen.completedReceives = responder.recvWqe.completed;
        return seen;
    }

    /** Schedules an ACK for all that has arrived, whether or not it asked for one. */
    public void flushAck() {
        responder.flushAck();
    }

    public void modify(QpState to, QpAttr values, Set<Attribute> given) {
        QpTransitions.check(this, initAttr.type(), state, to, given);
        checkPath(values, given);
        if (draining && to != QpState.ERR && to != QpState.RESET) {
            throw new RdmaException(
                    RdmaException.Reason.BUSY, this + " cannot go from SQD to " + to + " until its sends have drained");
        }
        QpState from = state;
        if (to == QpState.RESET) {
            reset();
        } else if (to == QpState.ERR) {
            if (state != QpState.ERR) {
                enterError(this + " was moved to ERR");
            }
        } else {
            holdOwnPortFor(to, given.contains(Attribute.DESTINATION) ? values.destination : attr.destination);
            attr.notifyDrained = false;
            attr.copy(values, given);
            enter(from, to);
        }
    }

    public void checkRoomForSends(int count) {
        if (state == QpState.RESET || state == QpState.INIT || state == QpState.RTR) {
            throw new IllegalStateException(this + " is in " + state + ", and takes no send request before RTS");
        }
        requester.checkRoom(count);
    }

    /** Queues a copy of a request that passed both checks, and returns its length. */
    public long post(SendWr request) {
        try {
            long length = requester.add(request);
            if (failure != null) {
                requester.flushWqes(failure);
            } else if (requester.cursor == requester.queue.tail() - 1) {
                requester.resume(); // whatever holds up an earlier WQE does that when it ends
            }
            return length;
        } catch (RuntimeException | Error e) {
            abort(e);
            return 0;
        }
    }

    public void checkTakesReceives() {
        if (initAttr.sharesReceives()) {
            throw new IllegalStateException(this + " takes its receives from a shared receive queue: post them there");
        }
        if (state == QpState.RESET) {
            throw new IllegalStateException(this + " is in RESET, and takes no receive request before INIT");
        }
    }

    public void receivesPosted() {
        if (state == QpState.ERR) {
            responder.recvWqe.flushWqes(Objects.requireNonNull(failure));
        } else if (expectsReceives()) {
            try {
                responder.onReceivePosted();
            } catch (RuntimeException | Error e) {
                abort(e);
            }
        }
    }

    /** How many sends have been posted since the last reset. */
    public long posts() {
        return requester.queue.tail();
    }

    public boolean hasSends() {
        return !requester.queue.isEmpty();
    }

    /** The WQE that was posted this many before the newest. It must not have completed. */
    public SendWqe sendWqe(int before) {
        return requester.queue.get(requester.queue.tail() - 1 - before);
    }

    @Override
    public String toString() {
        return "QP 0x" + Integer.toHexString(number);
    }

    /** The way to the peer of a connected queue pair. */
    public AddressVector path() {
        return Objects.requireNonNull(attr.destination);
    }

    /** The queue pair and its peer, for messages. */
    String describe(String preposition) {
        AddressVector path = attr.destination;
        return path == null ? toString() : this + " " + preposition + " " + path.destination();
    }

    void resume() {
        requester.resume();
        responder.resume();
    }

    /** How many bytes congestion control lets all queue pairs have on their way to this one's peer. */
    public long congestionWindow() {
        return requester.congestionWindow();
    }

    public long minRttNs() {
        return requester.minRttNs();
    }

    public long unacknowledgedPsn() {
        return requester.unacknowledgedPsn();
    }

    public long sinceAckNs() {
        return requester.sinceAckNs();
    }

    public boolean expectsAck() {
        return requester.expectsAck();
    }

    public long othersInFlight() {
        return requester.othersInFlight();
    }

    public void receive(Packet packet, UdpAddress source) {
        try {
            dispatch(packet, source);
        } catch (RuntimeException | Error e) {
            abort(e);
        }
    }

    /** Something was thrown in the middle of this queue pair's work, so its state cannot be trusted. Others go on. */
    public void abort(Throwable thrown) {
        String cause = "a queue pair failed inside the device, for want of memory";
        try {
            cause = describe("to") + " failed inside the device: " + thrown;
            if (state != QpState.ERR) {
                recordFailure(cause);
                raise(AsyncEvent.Type.QP_FATAL, cause);
            }
        } finally {
            enterError(cause);
        }
        io.dropLog.unexpected(thrown);
    }

    void raise(AsyncEvent.Type type, String description) {
        hasRaisedEvents = true;
        io.host.raise(type, handle, description);
        if (owner != null) {
            owner.onEvent(type);
        }
    }

    /** Every send that had started has completed. */
    void sendsDrained() {
        if (draining) {
            draining = false;
            if (attr.notifyDrained) {
                raise(AsyncEvent.Type.SQ_DRAINED, this + " has drained its send queue");
            }
        }
    }

    /** A send has completed with this failure. Only RC loses its receive side as well. */
    void sendFailed(String cause) {
        if (initAttr.type() == QpType.RC) {
            fail(cause);
        } else {
            recordFailure(cause);
            state = QpState.SQE;
            failure = cause;
            draining = false;
            requester.flushWqes(cause);
        }
    }

    /** The peer cannot be reached any more, though no timeout has passed. */
    public void giveUp(String reason) {
        String cause = describe("to") + ": " + reason;
        if (state != QpState.ERR && owner != null) {
            owner.onPeerLost(cause);
        }
        if (state != QpState.ERR && hasSends()) {
            requester.queue.first().fail(CompletionStatus.RETRY_EXCEEDED, reason);
            requester.complete();
        } else if (state != QpState.ERR) {
            raise(AsyncEvent.Type.QP_FATAL, cause);
            fail(cause);
        }
    }

    /** The responder cannot go on. The receive in use gets the status; if there is none, the event is raised. */
    void responderFailed(String reason, CompletionStatus status, AsyncEvent.Type event) {
        if (responder.recvWqe.isTaken()) {
            fail(responder.recvWqe.fail(status, reason));
        } else {
            String cause = describe("from") + ": " + reason;
            raise(event, cause);
            fail(cause);
        }
    }

    public void failIfOverrun() {
        if (state != QpState.RESET
                && state != QpState.ERR
                && (initAttr.sendCq().isOverrun() || initAttr.receiveCq().isOverrun())) {
            String cause = "a completion queue of " + this + " overran";
            raise(AsyncEvent.Type.QP_FATAL, cause);
            fail(cause);
        }
    }

    public void checkReaches(UdpAddress destination) {
        if (destination.isIpv4() != io.address.isIpv4()) {
            throw new IllegalArgumentException(
                    "the device at " + io.address + " cannot reach " + destination + ": the IP versions differ");
        } else if (!Addresses.scopesAgree(destination.scope(), io.address.scope())) {
            throw new IllegalArgumentException(
                    "the device at " + io.address + " cannot reach " + destination + ": it is on another link");
        }
    }

    private void dispatch(Packet packet, UdpAddress source) {
        Operation operation = packet.opcode().operation;
        if (state == QpState.RESET || state == QpState.INIT || state == QpState.ERR) {
            io.rxDemux.drop(Counter.DROP_WRONG_STATE);
        } else if (!isPeer(source)) {
            io.rxDemux.drop(Counter.DROP_WRONG_SOURCE);
        } else if (operation == Operation.CNP) {
            onCnp();
        } else if (packet.opcode().service() != service) {
            io.rxDemux.drop(Counter.DROP_WRONG_SERVICE);
        } else if (!operation.isResponse()) {
            noteFirstRequest();
            responder.receive(packet);
        } else if (state == QpState.RTR) {
            io.rxDemux.drop(Counter.DROP_WRONG_STATE);
        } else {
            requester.receiveResponse(packet);
        }
    }

    private void checkPath(QpAttr values, Set<Attribute> given) {
        if (given.contains(Attribute.DESTINATION)) {
            UdpAddress destination = Objects.requireNonNull(values.destination).destination();
            checkReaches(destination);
            if (destination.isMulticast()) {
                throw new IllegalArgumentException(this + " cannot be connected to the group " + destination);
            }
        }
        Mtu active = io.host.activeMtu();
        if (given.contains(Attribute.PATH_MTU) && values.pathMtu.bytes() > active.bytes()) {
            throw new IllegalArgumentException("pathMtu " + values.pathMtu.bytes() + " is above the active MTU of "
                    + active.bytes() + " on " + io.address);
        }
    }

    /** The connection manager sees to the port that its own messages need. */
    private void holdOwnPortFor(QpState to, @Nullable AddressVector path) {
        if (!holdsOwnPort
                && to != QpState.INIT
                && number != PacketLayout.GSI_QP
                && (path == null || path.flow() == null)) {
            io.flows.holdOwnPort();
            holdsOwnPort = true;
        }
    }

    private void enter(QpState from, QpState to) {
        state = to;
        failure = null;
        if (to == QpState.RTR) {
            mtu = (service == Opcode.UD ? Mtu.MTU_4096 : attr.pathMtu).bytes();
            responder.start(attr.receivePsn);
        } else if (from == QpState.RTR) {
            requester.start(attr.sendPsn);
        } else if (from == QpState.RTS && to == QpState.SQD) {
            draining = true;
            requester.checkDrained();
        } else if (from == QpState.SQD) {
            requester.onAttrChanged();
            responder.onAttrChanged();
            requester.resume();
        }
        failIfOverrun();
    }

    private void fail(String cause) {
        if (state != QpState.ERR) {
            enterError(cause);
            recordFailure(cause);
        }
    }

    private void recordFailure(String cause) {
        if (FlightEvents.areOn()) {
            FlightEvents.queuePairFailure(io.address, number, cause);
        }
    }

    private void enterError(String cause) {
        state = QpState.ERR;
        failure = failure == null ? cause : failure;
        stop();
        requester.flushWqes(failure);
        responder.recvWqe.flushWqes(failure);
        if (initAttr.sharesReceives()) {
            raise(AsyncEvent.Type.LAST_WQE_REACHED, this + " will take no more receives from its shared queue");
        }
    }

    public void reset() {
        stop();
        state = QpState.RESET;
        attr = new QpAttr();
        failure = null;
        heardFromPeer = false;
        if (holdsOwnPort) {
            holdsOwnPort = false;
            io.flows.releaseOwnPort();
        }
        if (!initAttr.sharesReceives()) {
            initAttr.receives().clear();
        }
        requester = roles.requester(this);
        responder = roles.responder(this);
    }

    private void stop() {
        draining = false;
        requester.stop();
        responder.stop();
        io.timers.cancel(cnpLimiter);
    }

    /** Linux and NICs send from any port. A peer on a port of its own is a jrxe, which sends from that port. */
    private boolean isPeer(UdpAddress source) {
        Flow flow = io.rxDemux.flow();
        if (service == Opcode.UD) {
            return flow == null || number == PacketLayout.GSI_QP;
        } else if (flow != null || path().flow() != null) {
            return Objects.equals(flow, path().flow());
        }
        UdpAddress peer = path().destination();
        return peer.sameHost(source) && (peer.port() == source.port() || peer.port() == PacketLayout.ROCE_PORT);
    }

    /** Anyone may send to a UD queue pair, so a CNP must not slow one down. */
    private void onCnp() {
        io.counters.increment(Counter.RCVD_CNP);
        if (service != Opcode.UD) {
            cnpLimiter.onCnp();
        }
    }

    private void noteFirstRequest() {
        if (!heardFromPeer && service != Opcode.UD) {
            heardFromPeer = true;
            if (state == QpState.RTR) {
                raise(AsyncEvent.Type.COMMUNICATION_ESTABLISHED, describe("from") + " got its first request");
            }
            onFirstPacket.run();
        }
    }

    /** Makes the two halves of a queue pair for its service, anew at each reset. */
    public interface Roles {
        Requester requester(Qp qp);

        Responder responder(Qp qp);
    }
}
