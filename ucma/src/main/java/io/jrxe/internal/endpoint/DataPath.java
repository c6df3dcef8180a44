package io.jrxe.internal.endpoint;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.jrxe.cma.CmCounter;
import io.jrxe.internal.Checks;
import io.jrxe.internal.DontInline;
import io.jrxe.internal.Internals;
import io.jrxe.internal.connection.Connection;
import io.jrxe.internal.connection.KeepAlive;
import io.jrxe.internal.device.InnerQp;
import io.jrxe.internal.lane.Handoff;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.queue.Cqe;
import io.jrxe.internal.queue.MessageSink;
import io.jrxe.internal.queue.QpOwner;
import io.jrxe.internal.runtime.MessageBudget;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import io.jrxe.verbs.WorkOpcode;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's queue pair and the queues around it. They are all guarded by the lane lock, so whichever thread runs
 * the engine turns a completion into an outcome on the spot.
 */
public final class DataPath implements Connection.Protocol, QpOwner {
    /** What it shares with other endpoints. */
    public final ProtectionDomain domain;

    /** Lies inside that, and holds the queue pair and the regions that only this peer may reach. */
    public final ProtectionDomain ownDomain;

    public final QueuePair queuePair;
    final Lane lane;
    final InnerQp qp;
    final Outcomes outcomes;
    final Sends sends;

    // One of these two is null.
    final @Nullable Inbox inbox;
    final @Nullable OwnReceives receives;

    private final Connection connection;
    private final EndpointDevice device;
    private final KeepAlive keepAlive;
    private final long peerTimeoutNs;
    private final @Nullable ReceiveBuffers ownBuffers;
    private final boolean keepsConnection;

    private final Handoff ending;
    /** Why a completion was lost. The later ones would go to the wrong calls. */
    private volatile @Nullable Throwable undelivered;

    private DataPath(
            Connection connection,
            EndpointDevice device,
            EndpointConfig options,
            Object peerGroup,
            MessageFactory<?> messages) {
        this.connection = connection;
        this.device = device;
        lane = connection.lane();
        ending = new Handoff(lane, Runnable::run, this::endConnection);
        ProtectionDomain named = options.protectionDomain();
        Checks.that(
                named == null || named.device().equals(device.domain.device()),
                "the protection domain is not of the device of the connection");
        domain = named == null ? device.subdomains.of(peerGroup) : named;
        ownDomain = Subdomains.createIn(domain);
        keepsConnection = options.keepConnectionOnCancel();
        peerTimeoutNs = Nanos.of(options.peerTimeout());
        EndpointDevice.SharedReceives shared = options.receiving() == EndpointConfig.Receiving.SHARED
                ? device.sharedReceives(
                        requireNonNullElse(named, device.domain), options.receiveDepth(), options.maxMessageSize())
                : null;
        ownBuffers = options.receiving() == EndpointConfig.Receiving.BUFFERED
                ? new ReceiveBuffers(domain, options.receiveDepth(), options.maxMessageSize())
                : null;
        // The queue pair comes last, since an id takes only one.
        QueuePair.Builder builder = ownDomain
                .queuePair(QpType.RC)
                .completionQueue(Internals.OWNERS_CQ.of(domain.device()).apply(lane))
                .sendDepth(options.sendDepth());
        queuePair = connection.id.createQueuePair(
                shared == null
                        ? builder.receiveDepth(options.receiveDepth())
                        : builder.sharedReceiveQueue(shared.queue()));
        qp = Internals.QUEUE_PAIR.of(queuePair);
        keepAlive = new KeepAlive(qp, () -> options.keepAlive().toNanos(), () -> true);
        outcomes = new Outcomes();
        sends = new Sends(this, connection);
        ReceiveBuffers buffers = shared == null ? ownBuffers : shared.buffers();
        boolean own = options.receiving() == EndpointConfig.Receiving.OWN;
        inbox = own ? null : new Inbox(this, device, connection.peer().getAddress(), buffers, messages);
        receives = own ? new OwnReceives(this, messages) : null;
        if (sink() != null) {
            connection.tellMessageLimit(MessageBudget.MAX_MESSAGE_BYTES);
        }
        lane.run(this::ownQueuePair);
    }

    /** Gives the id its queue pair. Endpoints with an equal {@code peerGroup} share a domain, unless their options name one. */
    public static DataPath open(
            Connection connection,
            EndpointDevice device,
            EndpointConfig options,
            Object peerGroup,
            MessageFactory<?> messages) {
        DataPath path = connection.whileOpen(() -> new DataPath(connection, device, options, peerGroup, messages));
        connection.attach(path);
        return path;
    }

    @Override
    public void start() {
        lane.run(() -> {
            String failure = qp.failure();
            if (failure != null) {
                onFailure(failure);
            }
            sends.start();
            keepAlive.set();
            lane.flushSoon();
        });
    }

    /**
     * Under the lane lock: frees the memory of a request that nobody wants any more. Returns false if its outcome
     * comes all the same, since it is a receive whose message would be lost.
     */
    boolean abandon(Call call) {
        CallList list = requireNonNull(call.list);
        boolean receiving = receives != null && list == receives.posted;
        boolean withdrawn =
                receiving ? keepsConnection && requireNonNull(receives).withdraw(call) : list != sends.posted;
        if (receiving && keepsConnection && !withdrawn) {
            return false;
        }
        call.hasCaller = false;
        call.future = null;
        call.signal();
        if (withdrawn && inbox != null && !leaves(inbox, call)) {
            return true;
        } else if (withdrawn) {
            list.remove(call);
            outcomes.recycle(call);
            sends.onChange();
            if (receives != null) {
                receives.refill();
            }
        } else if (!keepsConnection || !sends.detach(call)) {
            lose(
                    CmCounter.LOST_CANCEL,
                    new RdmaException(
                            Reason.DISCONNECTED, "a posted request timed out, was cancelled or was interrupted"));
        }
        return true;
    }

    @Override
    public CompletableFuture<Boolean> finishWork(RdmaException refusal) {
        return lane.call(() -> {
            lane.flush();
            return sends.finish(refusal);
        });
    }

    /** Stops the queue pair and fails every request. On return no caller's memory is touched any more. */
    @Override
    public void stop(RdmaException cause) {
        lane.run(() -> stopLocked(cause));
    }

    @Override
    public void finish() {
        ownDomain.close();
    }

    @Override
    public long peerTimeoutNs() {
        return peerTimeoutNs;
    }

    @Override
    public String peerTimeoutOption() {
        return "EndpointOptions.Builder.peerTimeout";
    }

    @Override
    public ReceivePolicy receivePolicy() {
        return ownBuffers == null && sink() == null ? ReceivePolicy.STANDARD : ReceivePolicy.REPLENISHED;
    }

    @Override
    public @Nullable MessageSink sink() {
        return inbox == null ? null : inbox.sink();
    }

    @Override
    public void onFailure(String cause) {
        if (!endsWithDevice()) {
            lose(CmCounter.LOST_ERROR, new RdmaException(Reason.WORK_FAILED, cause));
        }
    }

    @Override
    public void onPeerLost(String cause) {
        lose(CmCounter.LOST_RESET, new RdmaException(Reason.UNREACHABLE, cause));
    }

    @Override
    public void onClosed() {
        if (sends.stopped() == null && !endsWithDevice()) {
            end(new RdmaException(Reason.DISCONNECTED, "its queue pair was closed"));
        }
    }

    /** Nothing may be thrown at the thread that runs the engine, which is another connection's as often as not. */
    @Override
    @DontInline
    public void onCompletion(Cqe entry) {
        if (undelivered != null) {
            return;
        }
        try {
            boolean received = entry.opcode == WorkOpcode.RECEIVE || entry.opcode == WorkOpcode.RECEIVE_WRITE_IMMEDIATE;
            if (received && inbox != null) {

                inbox.onCompletion(entry);
            }
            if (entry.status != CompletionStatus.SUCCESS) {
                onFailedCompletion(entry, received ? receives : sends);
            } else if (!received) {
                sends.onSuccess();
            } else if (receives != null) {
                receives.onSuccess(entry);
            }
        } catch (RuntimeException | Error e) {
            undelivered = e; // there may be no memory for more
            ending.submit();
        }
    }

    /** Returns false if the connection has ended instead, since part of a message would be lost with the call's buffer. */
    private boolean leaves(Inbox from, Call call) {
        try {
            from.onLeaving(call);
            return true;
        } catch (Fault | OutOfMemoryError e) {
            lose(
                    CmCounter.LOST_ERROR,
                    new RdmaException(
                            Reason.WORK_FAILED,
                            "a message could not leave the buffer of a receive that gave up: " + e.getMessage()));
            return false;
        }
    }

    private void ownQueuePair() {
        qp.setOwner(this);
        if (ownBuffers != null) {
            ownBuffers.postAll(qp.receives(), qp);
        }
        if (receives != null) {
            receives.start();
        }
    }

    /** Flushed requests fail with the connection's cause. */
    private void onFailedCompletion(Cqe entry, @Nullable RequestQueue queue) {
        if (sends.stopped() != null || endsWithDevice()) {
            return;
        }
        RdmaException failure = new RdmaException(
                entry.status == CompletionStatus.RETRY_EXCEEDED ? Reason.UNREACHABLE : Reason.WORK_FAILED, entry.cause);
        boolean blameless = entry.status == CompletionStatus.FLUSHED || entry.id == InnerQp.KEEPALIVE_ID;
        Call culprit = queue == null || blameless ? null : queue.posted.poll();
        if (culprit != null) {
            outcomes.fail(culprit, failure);
        }
        lose(failure.reason() == Reason.UNREACHABLE ? CmCounter.LOST_TIMEOUT : CmCounter.LOST_ERROR, failure);
    }

    /** A device that closes first moves its queue pairs to ERR, which is no failure of theirs. */
    private boolean endsWithDevice() {
        boolean closing = device.context.isClosing();
        if (closing) {
            end(new RdmaException(Reason.DISCONNECTED, "its device was closed"));
        }
        return closing;
    }

    private void lose(CmCounter kind, RdmaException failure) {
        connection.noteLoss(kind, String.valueOf(failure.getMessage()));
        end(failure);
    }

    private void end(RdmaException failure) {
        RdmaException cause = connection.onQueuePairFailure(failure);
        if (cause != null) {
            ending.submit();
            stopLocked(cause);
        }
    }

    private void endConnection() {
        Throwable thrown = undelivered;
        if (thrown == null) {
            connection.finishLater();
        } else {
            String why = "a completion could not be delivered: " + thrown;
            connection.noteLoss(CmCounter.LOST_ERROR, why);
            connection.end(new RdmaException(Reason.WORK_FAILED, connection + " has ended: " + why, thrown));
        }
    }

    private void stopLocked(RdmaException cause) {
        if (sends.stopped() != null) {
            return;
        }
        qp.stop();
        sends.stop(cause);
        if (receives != null) {
            receives.stop(cause);
        }
        if (inbox != null) {
            inbox.stop(cause);
        }
        if (ownBuffers != null) {
            ownBuffers.free();
        }
        keepAlive.stop();
    }
}
