package io.jrxe.internal.endpoint;

import static java.util.Objects.requireNonNullElse;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.connection.Connection;
import io.jrxe.internal.device.InnerQp;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.memory.BufferChain;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.memory.Mr;
import io.jrxe.internal.queue.SendWr;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import io.jrxe.verbs.WorkOpcode;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** An endpoint's send queue. A caller's buffer needs no key: a short one is copied, and a long one is lent. */
final class Sends extends RequestQueue {
    private final Connection connection;
    private final Lane lane;
    private final InnerQp qp;

    private final SendWr wr = new SendWr();
    private @Nullable Promise<@Nullable Void> room;
    private @Nullable CompletableFuture<Boolean> empty;
    private boolean hasLostWork;

    Sends(DataPath path, Connection connection) {
        super(path, path.queuePair.sendDepth());
        this.connection = connection;
        lane = path.lane;
        qp = path.qp;
    }

    /** Returns a promise that is done when there is room. Callers who wait together share the first one's. */
    Promise<@Nullable Void> whenRoom(Promise<@Nullable Void> fresh) {
        Promise<@Nullable Void> shared = requireNonNullElse(room, fresh);
        room = shared;
        onChange();
        return shared;
    }

    /** Takes no more requests. Completes once it has none, with false if the connection's end has cut any short. */
    CompletableFuture<Boolean> finish(RdmaException refusal) {
        CompletableFuture<Boolean> shared = requireNonNullElse(empty, new CompletableFuture<>());
        empty = shared;
        refuse(refusal);
        return shared;
    }

    @Override
    void stop(RdmaException cause) {
        hasLostWork = size() > 0 || (cause.reason() != Reason.DISCONNECTED && cause.reason() != Reason.SHUT_DOWN);
        super.stop(cause);
    }

    @DontInline
    void onSuccess() {
        Call call = posted.poll();
        if (call != null) {
            ByteBuffer word = call.isAtomic() ? call.buffer : null;
            outcomes.succeed(
                    call,
                    word == null ? null : word.order(ByteOrder.nativeOrder()).getLong(0));
            refill();
        }
    }

    /** Lets a posted request go on without its caller's memory. Returns false if there is none to take its place. */
    boolean detach(Call call) {
        try {
            Mr copy = qp.sendWqe(CallList.countAfter(call)).detach(qp.domain());
            call.releaseMemory();
            call.region = copy; // so that it is emptied at the completion

            return true;
        } catch (Fault | OutOfMemoryError e) {
            return false;
        }
    }

    @Override
    void check(Call call) {
        long length = call.sendWr != null ? call.sendWr.length() : (call.buffer == null ? 0 : call.buffer.remaining());
        if (call.opcode == WorkOpcode.SEND && length > connection.peerMessageLimit()) {
            throw new RdmaException(
                    Reason.LIMIT,
                    "A message of " + length + " bytes is longer than the " + connection.peerMessageLimit() + " that "
                            + Addresses.showNamed(connection.peer()) + " takes: split it, or let the peer READ it");
        }
    }

    @Override
    @DontInline
    void post(Call call) {

        SendWr next = call.sendWr == null ? describe(call) : call.sendWr;
        if (next != wr || !wr.isMessage()) {
            qp.check(next);
        }
        qp.post(next);
        wr.unregistered = null;
    }

    @Override
    void onChange() {
        Promise<@Nullable Void> promise = room;
        if (promise != null && (hasRoom() || refusal() != null)) {
            room = null;
            RdmaException cause = refusal();
            lane.defer(cause == null ? () -> promise.succeed(null) : () -> promise.fail(cause));
        }
        CompletableFuture<Boolean> waiter = empty;
        if (waiter != null && size() == 0) {
            empty = null;
            boolean whole = !hasLostWork;
            lane.defer(() -> waiter.complete(whole));
        }
    }

    private SendWr describe(Call call) {
        wr.opcode = call.opcode;
        wr.remoteAddress = call.remote == null ? 0 : call.remote.address();
        wr.rkey = call.remote == null ? 0 : call.remote.key();
        wr.operand = call.operand;
        wr.compare = call.compare;
        wr.hasImmediate = wr.isMessage() && call.operand != Calls.NO_IMMEDIATE;
        wr.immediateOrKey = (int) call.operand;
        wr.unregistered = null;
        wr.local.clear();
        if (call.isAtomic()) {
            call.buffer = ByteBuffer.allocate(Long.BYTES);
        }
        ByteBuffer buffer = call.buffer;
        int length = buffer == null ? 0 : buffer.remaining();
        if (wr.isMessage() && length <= InnerQp.MAX_INLINE_BYTES) {
            wr.unregistered = buffer;
        } else if (buffer != null && length > 0) {
            if (call.region == null) {
                call.region = Mr.keyless(qp.domain());
            }
            wr.local.add(call.region.lend(BufferChain.ofSlice(buffer.slice())), 0, length);
        }
        return wr;
    }
}
