package io.jrxe.internal.transport;

import io.jrxe.internal.queue.SendWqe;
import io.jrxe.internal.transport.QpAttr.Attribute;
import io.jrxe.internal.wire.AddressVector;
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
import java.net.InetAddress;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A queue pair's state machine. Its {@link Requester} and {@link Responder} do the work. */
public final class Qp {
    public final int number;
    public final QpInitAttr initAttr;

    final Engine engine;
    final int service;
    final CnpRateLimiter cnpLimiter;
    QpAttr attr = new QpAttr();
    int mtu = attr.pathMtu.bytes();

    private final Object owner;
    private Requester requester;
    private Responder responder;
    private QpState state = QpState.RESET;
    private @Nullable String failure;
    private boolean draining;
    private boolean heardFromPeer;
    private boolean hasRaisedEvents;
    private Runnable onFirstPacket = () -> {};

    Qp(Engine engine, QpInitAttr initAttr, int number, Object owner) {
        this.engine = engine;
        this.initAttr = initAttr;
        this.number = number;
        this.owner = owner;
        service = switch (initAttr.type()) {
            case RC -> Opcode.RC;
            case UC -> Opcode.UC;
            case UD -> Opcode.UD;
        };
        cnpLimiter = new CnpRateLimiter(this);
        requester = Requester.of(this);
        responder = Responder.of(this);
    }

    public QpState state() {
        return state;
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
        return requester instanceof RcRequester rc && !rc.stopped ? rc.timer.delayCauses() : "";
    }

    public void onFirstPacket(Runnable listener) {
        onFirstPacket = listener;
    }

    public void query(QpAttr into) {
        into.copy(attr, EnumSet.allOf(Attribute.class));
        into.sendPsn = requester.nextPsn();
        into.receivePsn = responder.expectedPsn();
    }

    public void modify(QpState to, QpAttr values, Set<Attribute> given) {
        responder.flushAck();
        engine.sendHeld();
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
            fail(this + " was moved to ERR");
        } else {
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

    public void check(SendWqe request) {
        SendWrChecks.check(this, request);
    }

    /** Queues a copy of a request that passed both checks, and returns its length. */
    public long post(SendWqe request) {
        try {
            long length = requester.add(request);
            if (failure != null) {
                requester.flushWqes(failure);
            } else {
                requester.resume();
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
        }
    }

    public void attach(InetAddress group) {
        if (initAttr.type() != QpType.UD || !group.isMulticastAddress()) {
            throw new IllegalArgumentException("only a UD queue pair attaches, and only to a multicast address, not "
                    + initAttr.type() + " " + this + " to " + group.getHostAddress());
        }
        checkFamily(new UdpAddress(group, PacketLayout.ROCE_PORT));
        engine.groups.attach(this, group);
    }

    public void detach(InetAddress group) {
        if (!engine.groups.detach(this, group)) {
            throw new IllegalArgumentException(this + " is not attached to " + group.getHostAddress());
        }
    }

    public void destroy() {
        responder.flushAck();
        if (engine.hasWork()) {
            engine.sendHeld();
        }
        reset();
        if (initAttr.type() == QpType.UD) {
            engine.groups.detachAll(this);
        }
        engine.qps.remove(this);
    }

    @Override
    public String toString() {
        return "QP 0x" + Integer.toHexString(number);
    }

    /** The way to the peer of a connected queue pair. */
    AddressVector path() {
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

    boolean expectsAck() {
        return requester.expectsAck();
    }

    void receive(Packet packet, UdpAddress source) {
        try {
            dispatch(packet, source);
        } catch (RuntimeException | Error e) {
            abort(e);
        }
    }

    /** Something was thrown in the middle of this queue pair's work, so its state cannot be trusted. Others go on. */
    void abort(Throwable thrown) {
        String cause = describe("to") + " failed inside the device: " + thrown;
        boolean wasLive = state != QpState.ERR;
        state = QpState.ERR;
        failure = failure == null ? cause : failure;
        flushQueues(failure);
        if (wasLive) {
            raise(AsyncEvent.Type.QP_FATAL, cause);
            announceLastWqe();
        }
        engine.dropLog.unexpected(thrown);
    }

    void raise(AsyncEvent.Type type, String description) {
        hasRaisedEvents = true;
        engine.host.raise(type, owner, description);
    }

    /** Nothing that was started is unfinished. */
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
            state = QpState.SQE;
            failure = cause;
            draining = false;
            requester.flushWqes(cause);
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

    void failIfOverrun() {
        if (state != QpState.RESET
                && state != QpState.ERR
                && (initAttr.sendCq().isOverrun() || initAttr.receiveCq().isOverrun())) {
            String cause = "a completion queue of " + this + " overran";
            raise(AsyncEvent.Type.QP_FATAL, cause);
            fail(cause);
        }
    }

    void checkFamily(UdpAddress destination) {
        if (destination.isIpv4() != engine.address.isIpv4()) {
            throw new IllegalArgumentException(
                    "the device at " + engine.address + " cannot reach " + destination + ": the IP versions differ");
        }
    }

    private void dispatch(Packet packet, UdpAddress source) {
        Operation operation = packet.opcode().operation;
        if (state == QpState.RESET || state == QpState.INIT || state == QpState.ERR) {
            engine.rxDemux.drop(Counter.DROP_WRONG_STATE);
        } else if (service != Opcode.UD && !isPeer(source)) {
            engine.rxDemux.drop(Counter.DROP_WRONG_SOURCE);
        } else if (operation == Operation.CNP) {
            onCnp();
        } else if (packet.opcode().service() != service) {
            engine.rxDemux.drop(Counter.DROP_WRONG_SERVICE);
        } else if (!operation.isResponse()) {
            noteFirstRequest();
            responder.receive(packet);
        } else if (state == QpState.RTR) {
            engine.rxDemux.drop(Counter.DROP_WRONG_STATE);
        } else {
            ((RcRequester) requester).completer.receive(packet);
        }
    }

    private void checkPath(QpAttr values, Set<Attribute> given) {
        if (given.contains(Attribute.DESTINATION)) {
            UdpAddress destination = Objects.requireNonNull(values.destination).destination();
            checkFamily(destination);
            if (destination.isMulticast()) {
                throw new IllegalArgumentException(this + " cannot be connected to the group " + destination);
            }
        }
        Mtu active = engine.host.activeMtu();
        if (given.contains(Attribute.PATH_MTU) && values.pathMtu.bytes() > active.bytes()) {
            throw new IllegalArgumentException("pathMtu " + values.pathMtu.bytes() + " is above the active MTU of "
                    + active.bytes() + " on " + engine.address);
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
            requester.followSettings();
            requester.resume();
            engine.sendHeld();
        }
        failIfOverrun();
    }

    private void fail(String cause) {
        if (state == QpState.ERR) {
            return;
        }
        state = QpState.ERR;
        failure = failure == null ? cause : failure;
        flushQueues(failure);
        announceLastWqe();
    }

    private void flushQueues(String cause) {
        stop();
        requester.flushWqes(cause);
        responder.recvWqe.flushWqes(cause);
    }

    private void announceLastWqe() {
        if (initAttr.sharesReceives()) {
            raise(AsyncEvent.Type.LAST_WQE_REACHED, this + " will take no more receives from its shared queue");
        }
    }

    private void reset() {
        stop();
        state = QpState.RESET;
        attr = new QpAttr();
        failure = null;
        heardFromPeer = false;
        if (!initAttr.sharesReceives()) {
            initAttr.receives().clear();
        }
        requester = Requester.of(this);
        responder = Responder.of(this);
    }

    private void stop() {
        draining = false;
        requester.stop();
        responder.stop();
        engine.timers.cancel(cnpLimiter);
    }

    /** Linux and NICs send from any port. A peer on a port of its own is a jrxe, which sends from that port. */
    private boolean isPeer(UdpAddress source) {
        UdpAddress peer = path().destination();
        return peer.sameHost(source) && (peer.port() == source.port() || peer.port() == PacketLayout.ROCE_PORT);
    }

    /** Anyone may send to a UD queue pair, so nobody may slow one down. */
    private void onCnp() {
        engine.counters.increment(Counter.RCVD_CNP);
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
}
