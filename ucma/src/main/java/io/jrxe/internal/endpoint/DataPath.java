package io.jrxe.internal.endpoint;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.Internals;
import io.jrxe.internal.device.ResourceNode;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.queue.Cqe;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.transport.qp.Qp;
import io.jrxe.internal.transport.qp.QpAttr;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import io.jrxe.verbs.WorkOpcode;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's queue pair and the queues around it. They are all guarded by the lane lock, so whichever thread runs
 * the engine turns a completion into an outcome on the spot.
 */
public final class DataPath {
    /** What it shares with other endpoints. */
    public final ProtectionDomain domain;

    /** Lies inside that, and holds the queue pair and the regions that only this peer may reach. */
    public final ProtectionDomain ownDomain;

    public final QueuePair queuePair;
    final Lane lane;
    final Qp qp;
    final Outcomes outcomes;
    final Sends sends;

    // One of these two is null.
    final @Nullable Inbox inbox;
    final @Nullable OwnReceives receives;

    private final EndpointLifecycle connection;
    private final EndpointDevice device;
    private final ResourceNode node;
    private final @Nullable ReceiveBuffers ownBuffers;
    private final boolean keepsConnection;
    private final int entries;
    private final AtomicBoolean finished = new AtomicBoolean();

    DataPath(
            EndpointLifecycle connection,
            EndpointDevice device,
            EndpointConfig options,
            Object peerGroup,
            MessageFactory<?> messages) {
        this.connection = connection;
        this.device = device;
        lane = device.lane;
        ProtectionDomain named = options.protectionDomain();
        domain = named == null ? device.subdomains.of(peerGroup) : named;
        ownDomain = Subdomains.createIn(domain);
        keepsConnection = options.keepConnectionOnCancel();
        EndpointDevice.SharedReceives shared = options.receiving() == EndpointConfig.Receiving.SHARED
                ? device.sharedReceives(
                        requireNonNullElse(named, device.domain), options.receiveDepth(), options.maxMessageSize())
                : null;
        entries = options.sendDepth() + (shared == null ? options.receiveDepth() : 0);
        device.reserve(entries);
        try (Cleanup cleanup = new Cleanup()) {
            cleanup.add(() -> device.release(entries));
            ownBuffers = options.receiving() == EndpointConfig.Receiving.BUFFERED
                    ? new ReceiveBuffers(domain, options.receiveDepth(), options.maxMessageSize())
                    : null;
            // The queue pair comes last, since an id takes only one.
            QueuePair.Builder builder = ownDomain
                    .queuePair(QpType.RC)
                    .completionQueue(device.completions)
                    .sendDepth(options.sendDepth());
            queuePair = connection.id.createQueuePair(
                    shared == null
                            ? builder.receiveDepth(options.receiveDepth())
                            : builder.sharedReceiveQueue(shared.queue()));
            cleanup.dismiss();
        }
        qp = Internals.of(queuePair, Qp.class);
        node = Internals.of(queuePair, ResourceNode.class);
        outcomes = new Outcomes();
        sends = new Sends(this);
        ReceiveBuffers buffers = shared == null ? ownBuffers : shared.buffers();
        inbox = buffers == null ? null : new Inbox(outcomes, buffers, messages);
        receives = buffers == null ? new OwnReceives(this, messages) : null;
        lane.run(() -> attach(options));
    }

    /** The connection is up. */
    void start() {
        lane.run(() -> {
            String failure = qp.failure();
            if (failure != null) {
                end(new RdmaException(Reason.WORK_FAILED, failure));
            }
            sends.start();
            lane.flushSoon();
        });
    }

    /** An empty WRITE needs no key and no receive, and the peer's application never sees it. Other work is as good. */
    void sendKeepAlive() {
        lane.run(() -> {
            if (node.isClosed()) {
                endAsLost();
            } else if (sends.size() == 0) {
                Call call = outcomes.newCall();
                call.opcode = WorkOpcode.WRITE;
                call.operand = Calls.NO_IMMEDIATE;
                sends.submit(call);
                lane.flushSoon();
            }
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
        if (withdrawn) {
            list.remove(call);
            outcomes.recycle(call);
            sends.onChange();
            if (receives != null) {
                receives.refill();
            }
        } else if (!keepsConnection || node.isClosed() || !sends.detach(call)) {
            end(new RdmaException(Reason.DISCONNECTED, "a posted request timed out, was cancelled or was interrupted"));
        }
        return true;
    }

    /** Under the lane lock. The queue pair goes with its domain, its id or its device, and nobody tells us. */
    void requireQueuePair() {
        if (node.isClosed()) {
            throw requireNonNull(endAsLost());
        }
    }

    /** Stops the queue pair and fails every request. On return no caller's memory is touched any more. */
    void stop(RdmaException cause) {
        lane.run(() -> stopLocked(cause));
    }

    /** After {@link #stop}: frees everything. */
    void finish() {
        ownDomain.close();
        if (!finished.getAndSet(true)) {
            device.release(entries);
        }
    }

    private void attach(EndpointConfig options) {
        qp.completionHandler = this::onCompletion;
        qp.peerTimeoutNs = Nanos.of(options.peerTimeout());
        if (ownBuffers != null) {
            qp.expectsReceives = true;
            ownBuffers.postAll(qp.initAttr.receives(), qp);
        }
        if (receives != null) {
            receives.start();
        }
    }

    /** Nothing may be thrown at the thread that runs the engine, which is another connection's as often as not. */
    @DontInline
    private void onCompletion(Cqe entry) {
        try {
            boolean received = entry.opcode == WorkOpcode.RECEIVE || entry.opcode == WorkOpcode.RECEIVE_WRITE_IMMEDIATE;
            if (received && inbox != null) {

                inbox.onCompletion(entry);
            }
            if (entry.status != CompletionStatus.SUCCESS) {
                onFailure(entry, received ? receives : sends);
            } else if (!received) {
                sends.onSuccess();
            } else if (receives != null) {
                receives.onSuccess(entry);
            }
        } catch (RuntimeException | Error e) {
            end(new RdmaException(Reason.WORK_FAILED, "a completion could not be delivered: " + e, e));
        }
    }

    /** Flushed requests fail with the connection's cause. */
    private void onFailure(Cqe entry, @Nullable RequestQueue queue) {
        if (sends.stopped() != null) {
            return;
        }
        if (device.context.isClosing()) {
            end(new RdmaException(Reason.DISCONNECTED, "its device was closed"));
            return;
        }
        RdmaException failure = new RdmaException(
                entry.status == CompletionStatus.RETRY_EXCEEDED ? Reason.UNREACHABLE : Reason.WORK_FAILED, entry.cause);
        Call culprit = queue == null || entry.status == CompletionStatus.FLUSHED ? null : queue.posted.poll();
        if (culprit != null) {
            outcomes.fail(culprit, failure);
        }
        end(failure);
    }

    private @Nullable RdmaException endAsLost() {
        return end(new RdmaException(Reason.DISCONNECTED, "its queue pair was closed"));
    }

    private @Nullable RdmaException end(RdmaException failure) {
        RdmaException cause = connection.onQueuePairFailure(failure);
        if (cause != null) {
            lane.defer(connection::finishLater);
            stopLocked(cause);
        }
        return cause;
    }

    private void stopLocked(RdmaException cause) {
        if (sends.stopped() != null) {
            return;
        }
        if (!node.isClosed() && qp.state() != QpState.RESET) {
            lane.engine.modifyQp(qp, QpState.ERR, new QpAttr(), Set.of());
        }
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
    }
}
