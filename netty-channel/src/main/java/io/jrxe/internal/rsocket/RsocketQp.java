package io.jrxe.internal.rsocket;

import static java.util.Objects.requireNonNull;

import io.jrxe.internal.Internals;
import io.jrxe.internal.connection.Connection;
import io.jrxe.internal.device.InnerQp;
import io.jrxe.internal.memory.AccessFlags;
import io.jrxe.internal.memory.BufferChain;
import io.jrxe.internal.memory.Mr;
import io.jrxe.internal.queue.RecvWqe;
import io.jrxe.internal.queue.SendWr;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.WorkOpcode;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * An rsocket's queue pair and regions, and how its messages are posted. Each has a protection domain of its own, so a
 * peer's keys open nothing of another connection's.
 */
final class RsocketQp {
    /** The id of a message that carries no data. */
    static final long CONTROL_ID = 0;

    static final long DISCONNECT_ID = -1;
    static final long SHUTDOWN_ID = -2;

    private static final int SEND_DEPTH = 256;

    final InnerQp qp;
    final ProtectionDomain domain;

    private final SendWindow output;
    private final ReceiveWindow input;
    private final MemoryRegion slots;
    private final Mr inbound;
    private final Mr outbound;
    private final SendWr wr = new SendWr();
    private @Nullable ConnectionData peer;
    private int outstanding;

    /** Needs no lock. What it makes goes with the domain. */
    RsocketQp(Connection connection, ProtectionDomain domain, SendWindow output, ReceiveWindow input) {
        this.domain = domain;
        this.output = output;
        this.input = input;
        slots = domain.register(output.slots, Access.LOCAL_WRITE, Access.REMOTE_WRITE);
        qp = Internals.QUEUE_PAIR.of(connection.id.createQueuePair(domain.queuePair(QpType.RC)
                .completionQueue(Internals.OWNERS_CQ.of(domain.device()).apply(connection.lane()))
                .sendDepth(SEND_DEPTH)
                .receiveDepth(1)));
        outbound = Mr.keyless(qp.domain()).lend(new BufferChain(List.of(output)));
        inbound = Mr.ordinary(
                qp.domain(), new BufferChain(List.of(input)), 0, AccessFlags.LOCAL_WRITE | AccessFlags.REMOTE_WRITE);
        Internals.DEVICE
                .of(domain.device())
                .addKey("the stream", inbound, OptionalInt.empty(), false, Internals.DOMAIN_NODE.of(domain));
        qp.lane.run(() -> qp.receives().add(new RecvWqe()));
        wr.opcode = WorkOpcode.WRITE;
        wr.hasImmediate = true;
    }

    /** Makes the first offer. */
    ConnectionData describe() {
        return new ConnectionData(
                output.slots.order(),
                false,
                input.giveCredit(),
                new PeerBuffer(slots.iova(), slots.key(), SendWindow.SLOTS),
                input.offer(inbound.postedKey()));
    }

    void start(ConnectionData theirs) {
        peer = theirs;
        output.start(theirs);
        input.start(theirs.slots().length());
    }

    boolean hasRoom() {
        return peer != null && outstanding < SEND_DEPTH;
    }

    void onSent() {
        outstanding--;
    }

    void postData() {
        clear();
        output.nextMessage(wr, outbound);
        post();
    }

    /** With the next buffer, if there is one to offer. */
    void postCredit() {
        clear();
        if (input.hasOffer()) {
            ConnectionData theirs = requireNonNull(peer);
            PeerBuffer table = theirs.slots();
            wr.remoteAddress = table.address() + input.offers() % table.length() * PeerBuffer.BYTES;
            wr.rkey = table.key();
            wr.unregistered = ByteBuffer.allocate(PeerBuffer.BYTES).order(theirs.order());
            input.offer(inbound.postedKey()).writeTo(wr.unregistered, 0);
        }
        wr.immediateOrKey = Immediate.CREDIT | input.giveCredit();
        post();
    }

    void postEnd(int immediate) {
        clear();
        wr.id = immediate == Immediate.DISCONNECT ? DISCONNECT_ID : SHUTDOWN_ID;
        wr.immediateOrKey = immediate;
        post();
    }

    private void clear() {
        wr.id = CONTROL_ID;

        wr.remoteAddress = 0;
        wr.rkey = 0;
        wr.unregistered = null;
        wr.local.clear();
    }

    private void post() {
        outstanding++;
        qp.post(wr);
    }
}
