package io.jrxe.internal.endpoint;

import static java.util.Objects.requireNonNull;

import io.jrxe.internal.Checks;
import io.jrxe.internal.DontInline;
import io.jrxe.internal.connection.Connection;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.memory.Confinement;
import io.jrxe.internal.queue.RecvWqe;
import io.jrxe.internal.queue.SendWr;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import io.jrxe.verbs.RemoteRegion;
import io.jrxe.verbs.WorkOpcode;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * The two forms of an endpoint's calls: blocking, and as a future. Each takes the lane lock once, and a blocked
 * caller then runs the engine itself or follows the thread that does. Thread safe.
 *
 * <p>An operation is an opcode, a local buffer, a remote region and two operands. A SEND's or WRITE's first operand is
 * its immediate data, or {@link #NO_IMMEDIATE}.
 */
public final class Calls<M> {
    public static final long NO_IMMEDIATE = Long.MIN_VALUE;

    final EndpointRuntime runtime;
    final DataPath path;
    final CallbackQueue callbacks;
    final @Nullable Executor executor;
    private final Lane lane;
    private final Outcomes outcomes;
    private final InetSocketAddress peer;

    public Calls(
            EndpointRuntime runtime,
            EndpointDevice device,
            DataPath path,
            InetSocketAddress peer,
            @Nullable Executor executor) {
        this.runtime = runtime;
        this.path = path;
        this.peer = peer;
        this.executor = executor;
        callbacks = device.callbacks(path.lane);
        lane = path.lane;
        outcomes = path.outcomes;
    }

    /** Returns an atomic's result. */
    @DontInline
    public @Nullable Object run(
            WorkOpcode opcode,
            @Nullable ByteBuffer local,
            @Nullable RemoteRegion remote,
            long operand,
            long compare,
            Duration timeout)
            throws InterruptedException {
        checkBuffer(local, opcode == WorkOpcode.READ);
        runtime.beginBlockingCall(timeout);
        lane.enter();
        try {
            Call call = operation(opcode, local, remote, operand, compare);
            call.hasCaller = true;
            path.sends.submit(call);
            return await(call, timeout);
        } finally {
            lane.exit();
        }
    }

    @DontInline
    public <T extends @Nullable Object> CompletableFuture<T> start(
            WorkOpcode opcode, @Nullable ByteBuffer local, @Nullable RemoteRegion remote, long operand, long compare) {
        checkBuffer(local, opcode == WorkOpcode.READ);
        lane.enter();
        try {
            return startSend(operation(opcode, local, remote, operand, compare), local == null ? 0 : local.remaining());
        } finally {
            lane.exit();
        }
    }

    @DontInline
    public void run(SendWr wr, Duration timeout) throws InterruptedException {
        wr.requireShared();
        runtime.beginBlockingCall(timeout);
        lane.enter();
        try {
            Call call = operation(wr);
            call.hasCaller = true;
            path.sends.submit(call);
            await(call, timeout);
        } finally {
            lane.exit();
        }
    }

    @DontInline
    public CompletableFuture<@Nullable Void> start(SendWr wr) {
        wr.requireShared();
        lane.enter();
        try {
            return startSend(operation(wr), wr.length());
        } finally {
            lane.exit();
        }
    }

    /** Takes the next message, into a buffer if one is given. */
    @SuppressWarnings("unchecked") // the inbox has the factory for M
    @DontInline
    public M receive(@Nullable ByteBuffer into, Duration timeout) throws InterruptedException {
        Inbox inbox = inbox(into);
        runtime.beginBlockingCall(timeout);
        lane.enter();
        try {
            Call call = operation(WorkOpcode.RECEIVE, into, null, 0, 0);
            call.hasCaller = true;
            inbox.submit(call);
            return (M) requireNonNull(await(call, timeout));
        } finally {
            lane.exit();
        }
    }

    @DontInline
    public CompletableFuture<M> startReceive(@Nullable ByteBuffer into) {
        Inbox inbox = inbox(into);
        lane.enter();
        try {
            Call call = operation(WorkOpcode.RECEIVE, into, null, 0, 0);
            RequestFuture<M> future = new RequestFuture<>(this, call);
            inbox.submit(call);
            lane.flushSoon();
            return future.started();
        } finally {
            lane.exit();
        }
    }

    @DontInline
    public CompletableFuture<M> startReceive(RecvWqe wr) {
        OwnReceives receives = path.receives;
        if (receives == null) {
            throw new IllegalStateException("This endpoint posts its own receives; choose ownReceives in its options");
        }
        return lane.call(() -> {
            Call call = operation(WorkOpcode.RECEIVE, null, null, 0, 0);
            call.recvWr = wr;
            RequestFuture<M> future = new RequestFuture<>(this, call);
            receives.submit(call);
            return future.started();
        });
    }

    public boolean isWritable() {
        lane.enter();
        try {
            return path.sends.hasRoom();
        } finally {
            lane.exit();
        }
    }

    public CompletableFuture<@Nullable Void> whenWritable() {
        return lane.call(() -> path.sends.whenRoom(runtime.newFuture(executor))).copy();
    }

    private Call operation(
            WorkOpcode opcode, @Nullable ByteBuffer local, @Nullable RemoteRegion remote, long operand, long compare) {
        Call call = outcomes.newCall();
        call.opcode = opcode;
        call.buffer = local;
        call.remote = remote;
        call.operand = operand;
        call.compare = compare;
        return call;
    }

    private Call operation(SendWr wr) {
        Call call = operation(wr.opcode, null, null, 0, 0);
        call.sendWr = wr;
        wr.signalled = true;
        return call;
    }

    private <T extends @Nullable Object> CompletableFuture<T> startSend(Call call, long bytes) {
        RequestFuture<T> future = new RequestFuture<>(this, call);
        path.sends.submit(call);
        if (call.list == path.sends.posted) {
            path.qp.onPosted(bytes);
        }
        return future.started();
    }

    private Inbox inbox(@Nullable ByteBuffer into) {
        checkBuffer(into, true);
        if (path.inbox == null) {
            throw new IllegalStateException(
                    "This endpoint has no receive buffers, since its options chose ownReceives");
        }
        return path.inbox;
    }

    /** Waits for the outcome, and abandons the request on a timeout or an interrupt. */
    @DontInline
    private @Nullable Object await(Call call, Duration timeout) throws InterruptedException {
        if (call.done) {
            lane.skipWait();
        } else {
            try {
                lane.await(call, lane.deadlineAfter(timeout), true);
                if (!call.done) {
                    throw timedOut(call, timeout);
                }
            } catch (InterruptedException | RuntimeException | Error e) {
                lane.finishCompletions(); // its message may be whole in its buffer
                if (!call.done) {
                    path.abandon(call);
                    throw e;
                } else if (e instanceof InterruptedException) {
                    Thread.currentThread().interrupt();
                }
            }
        }

        Object result = call.result;
        RuntimeException failure = call.failure;
        outcomes.recycle(call);
        if (failure != null) {
            throw failure instanceof RdmaException cause ? Connection.rethrown(cause) : failure;
        }
        return result;
    }

    private RdmaException timedOut(Call call, Duration timeout) {
        String name = Addresses.showNamed(peer);
        String within = " within " + timeout.toMillis() + " ms";
        if (call.opcode == WorkOpcode.RECEIVE) {
            return new RdmaException(Reason.TIMED_OUT, "No message came from " + name + within);
        }
        String what = call.sendWr != null
                ? "request to"
                : switch (call.opcode) {
                    case READ -> "READ from";
                    case FETCH_AND_ADD -> "fetch-and-add at";
                    case COMPARE_AND_SWAP -> "compare-and-swap at";
                    default -> call.opcode + " to";
                };
        return new RdmaException(
                Reason.TIMED_OUT, "The " + what + " " + name + " did not end" + within + path.qp.delayCauses());
    }

    private static void checkBuffer(@Nullable ByteBuffer buffer, boolean stores) {
        if (buffer != null && buffer.hasRemaining()) {
            Confinement.requireShared(buffer);
            Checks.that(!stores || !buffer.isReadOnly(), "a read-only buffer cannot be filled");
        }
    }
}
