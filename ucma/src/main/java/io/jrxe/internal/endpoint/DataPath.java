package io.jrxe.internal.endpoint;

import static java.util.Objects.requireNonNullElse;

import io.jrxe.cma.CmId;
import io.jrxe.internal.endpoint.EndpointDevice.SharedReceives;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import io.jrxe.verbs.ReceiveRequest;
import io.jrxe.verbs.SendRequest;
import io.jrxe.verbs.WorkOpcode;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** An endpoint's queue pair: turns calls into work requests, and completions into results. */
public final class DataPath<M> {
    private static final ByteBuffer NO_DATA = ByteBuffer.allocate(0);

    public final ProtectionDomain domain;
    public final QueuePair queuePair;
    public final SharedCqPoller poller;
    public final RequestQueue sends;
    private final RequestQueue receives;
    private final AsyncQueue<M> inbox;
    private final @Nullable ReceiveBuffers buffers;
    private final boolean ownsBuffers;
    private final MessageFactory<M> messages;
    private final int entries;
    private final Consumer<RdmaException> endConnection;
    private final AtomicBoolean finished = new AtomicBoolean();
    private volatile boolean stopped;

    DataPath(
            EndpointRuntime runtime,
            EndpointDevice endpointDevice,
            CmId id,
            EndpointConfig options,
            MessageFactory<M> messages,
            Consumer<RdmaException> end) {
        this.messages = messages;
        endConnection = end;
        domain = requireNonNullElse(options.protectionDomain(), endpointDevice.domain);
        poller = endpointDevice.poller;
        sends = new RequestQueue(runtime.newLock("endpoint queue"), options.sendDepth());
        receives = new RequestQueue(runtime.newLock("endpoint queue"), options.receiveDepth());
        inbox = new AsyncQueue<>(
                runtime.newLock("endpoint inbox"), Integer.MAX_VALUE, taken -> repost(messages.slot.applyAsInt(taken)));
        SharedReceives shared = options.receiving() == EndpointConfig.Receiving.SHARED
                ? endpointDevice.sharedReceives(domain, options.receiveDepth(), options.maxMessageSize())
                : null;
        ownsBuffers = options.receiving() == EndpointConfig.Receiving.BUFFERED;
        entries = options.sendDepth() + (shared == null ? options.receiveDepth() : 0);
        poller.reserve(entries);
        try (Cleanup cleanup = new Cleanup()) {
            cleanup.add(() -> poller.release(entries));
            // The queue pair comes last, since an id takes only one.
            if (ownsBuffers) {
                buffers = new ReceiveBuffers(domain, options.receiveDepth(), options.maxMessageSize());
                cleanup.add(buffers::close);
            } else {
                buffers = shared == null ? null : shared.buffers();
            }
            queuePair = id.createQueuePair(builder(options, shared));
            if (ownsBuffers && buffers != null) {
                buffers.postAll(queuePair::post);
            }
            cleanup.dismiss();
        }
        receives.start();
        poller.add(queuePair.number(), this::dispatch);
    }

    public <T extends @Nullable Object> Promise<T> send(
            Promise<T> promise, SendRequest request, Function<Completion, T> result, @Nullable MemoryRegion borrowed) {
        request.signalled(true);
        return submit(sends, new PendingWr<>(promise, () -> queuePair.post(request), result, borrowed));
    }

    public Promise<M> receive(Promise<M> promise, ReceiveRequest request) {
        if (buffers != null) {
            throw new IllegalStateException("This endpoint posts its own receives; choose ownReceives in its options");
        }
        return submit(
                receives,
                new PendingWr<>(
                        promise, () -> queuePair.post(request), done -> messages.create.apply(done, NO_DATA), null));
    }

    public Promise<M> nextMessage(Promise<M> promise) {
        if (buffers == null) {
            throw new IllegalStateException(
                    "This endpoint has no receive buffers, since its options chose ownReceives");
        }
        return inbox.take(promise);
    }

    /** Stops the queue pair. On return it touches no memory any more. */
    void stop(RdmaException cause) {
        stopped = true;
        sends.stop(cause);
        receives.stop(cause);
        try {
            queuePair.modify(QpState.ERR);
        } catch (IllegalStateException closed) {
            // A closed queue pair has stopped too.
        }
    }

    /** After {@link #stop}: delivers what had completed, closes the queue pair, and fails the rest. */
    void finish(RdmaException cause) {
        if (finished.getAndSet(true)) {
            return;
        }
        poller.remove(queuePair.number());
        queuePair.close();
        poller.release(entries);
        sends.failAll(cause);
        receives.failAll(cause);
        inbox.shut(cause);
        if (ownsBuffers && buffers != null) {
            buffers.close();
        }
    }

    private QueuePair.Builder builder(EndpointConfig options, @Nullable SharedReceives shared) {
        QueuePair.Builder builder =
                domain.queuePair(QpType.RC).completionQueue(poller.queue).sendDepth(options.sendDepth());
        return shared == null
                ? builder.receiveDepth(options.receiveDepth())
                : builder.sharedReceiveQueue(shared.queue());
    }

    private <T extends @Nullable Object> Promise<T> submit(RequestQueue queue, PendingWr<T> operation) {
        operation.promise.onAbandon(() -> {
            if (!queue.withdraw(operation)) {
                endConnection.accept(new RdmaException(
                        Reason.DISCONNECTED, "a posted request timed out, was cancelled or was interrupted"));
            }
            operation.release();
        });
        queue.submit(operation);
        return operation.promise;
    }

    /** The completion queue is shared, so nothing may be thrown at whoever empties it. */
    private void dispatch(Completion completion) {
        try {
            onCompletion(completion);
        } catch (RuntimeException | Error e) {
            endConnection.accept(new RdmaException(Reason.WORK_FAILED, "a completion could not be delivered: " + e, e));
        }
    }

    private void onCompletion(Completion completion) {
        RequestQueue queue = queueOf(completion);
        int slot = (int) completion.id();
        if (!completion.isSuccess()) {
            onFailure(completion, queue);
        } else if (queue != null) {
            queue.succeedOldest(completion);
        } else if (buffers != null) {
            int length = completion.opcode() == WorkOpcode.RECEIVE ? (int) completion.length() : 0;
            if (!inbox.offer(messages.create.apply(completion, buffers.copy(slot, length)))) {
                repost(slot);
            }
        }
    }

    /** Flushed requests stay in their queue, for {@link #finish} to fail with the connection's cause. */
    private void onFailure(Completion completion, @Nullable RequestQueue queue) {
        CompletionStatus status = completion.status();
        if (status != CompletionStatus.FLUSHED || !stopped) {
            RdmaException failure = new RdmaException(
                    status == CompletionStatus.RETRY_EXCEEDED ? Reason.UNREACHABLE : Reason.WORK_FAILED,
                    completion.cause());
            endConnection.accept(failure);
            PendingWr<?> culprit = queue != null && status != CompletionStatus.FLUSHED ? queue.takeOldest() : null;
            if (culprit != null) {
                culprit.fail(failure);
            }
        }
        if (queue == null) {
            repost((int) completion.id());
        }
    }

    /** The queue whose oldest request this ends, or null for one of the receive buffers, whose slot is the id. */
    private @Nullable RequestQueue queueOf(Completion completion) {
        return switch (completion.opcode()) {
            case RECEIVE, RECEIVE_WRITE_IMMEDIATE -> buffers == null ? receives : null;
            default -> sends;
        };
    }

    private void repost(int slot) {
        if (buffers != null && !(ownsBuffers && stopped)) {
            buffers.post(slot);
        }
    }

    /** Makes the messages that users see, and tells the id of a message's completion. */
    public record MessageFactory<M>(BiFunction<Completion, ByteBuffer, M> create, ToIntFunction<M> slot) {}
}
