package io.jrxe.verbs;

import io.jrxe.internal.Checks;
import io.jrxe.internal.Internals;
import io.jrxe.internal.device.InnerQp;
import io.jrxe.internal.device.ResourceNode;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.queue.ReceiveQueue;
import io.jrxe.internal.transport.Limits;
import io.jrxe.internal.transport.qp.Qp;
import io.jrxe.internal.transport.qp.QpInitAttr;
import io.jrxe.internal.transport.qp.SendWrChecks;
import io.jrxe.internal.wire.PacketLayout;
import java.net.InetAddress;
import java.util.Objects;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * A send queue and a receive queue ({@code ibv_qp}). It starts in RESET, and {@link #modify} takes it through INIT and
 * RTR to RTS; a connection manager does that by itself. A request's place on its queue is free once the request is
 * done, signalled or not. Thread safe.
 */
public final class QueuePair implements AutoCloseable {

    static {
        Internals.QUEUE_PAIR.define(pair -> new InnerQp(pair.lane, pair.qp, pair.node));
    }

    private final ProtectionDomain domain;
    private final CompletionQueue sendCq;
    private final CompletionQueue receiveCq;
    private final @Nullable SharedReceiveQueue shared;
    private final Lane lane;
    private final Qp qp;
    private final ResourceNode node;

    private QueuePair(Builder builder, CompletionQueue sendCq, CompletionQueue receiveCq) {
        this.sendCq = sendCq;
        this.receiveCq = receiveCq;
        domain = builder.domain;
        shared = builder.shared;
        Device device = domain.device;
        lane = sendCq.lane;
        device.checkOwns("send completion queue", sendCq.device(), sendCq.node);
        device.checkOwns("receive completion queue", receiveCq.device(), receiveCq.node);
        Checks.that(receiveCq.lane == lane, "an endpoint's completion queue is not for other queue pairs");
        if (shared != null) {
            device.checkOwns("shared receive queue", shared.domain.device, shared.node);
        }
        QpInitAttr initAttr = new QpInitAttr(
                builder.type,
                domain.pd,
                sendCq.cq,
                receiveCq.cq,
                shared != null
                        ? shared.queue
                        : new ReceiveQueue(
                                domain.pd, lane.engine.io.lane, builder.receiveDepth, builder.maxReceiveSges),
                shared != null,
                builder.sendDepth,
                builder.maxSendSges,
                builder.maxInline,
                builder.signalAll);
        qp = lane.engine.createQp(initAttr, builder.number, this);

        node = ResourceNode.onLane(
                lane,
                "the queue pair",
                this::release,
                domain.node,
                sendCq.node,
                receiveCq.node,
                shared != null ? shared.node : domain.node);
    }

    /** The number by which peers know it. */
    public int number() {
        return qp.number;
    }

    /** Its service. */
    public QpType type() {
        return qp.initAttr.type();
    }

    /** The domain that it belongs to. */
    public ProtectionDomain protectionDomain() {
        return domain;
    }

    /** Where its sends complete. */
    public CompletionQueue sendCompletionQueue() {
        return sendCq;
    }

    /** Where its receives complete. */
    public CompletionQueue receiveCompletionQueue() {
        return receiveCq;
    }

    /** Where it takes its receives from, or null if it has its own queue. */
    public @Nullable SharedReceiveQueue sharedReceiveQueue() {
        return shared;
    }

    /** How many sends may be outstanding. */
    public int sendDepth() {
        return qp.initAttr.sendDepth();
    }

    /** How many receives may be posted to it: 0 with a shared queue. */
    public int receiveDepth() {
        return shared != null ? 0 : qp.initAttr.receives().depth();
    }

    /** How many bytes a request may carry inline. */
    public int maxInline() {
        return qp.initAttr.maxInline();
    }

    /** Its state now. */
    public QpState state() {
        return lane.call(qp::state);
    }

    /** One line on the first failure, in ERR or SQE; otherwise null. */
    public @Nullable String failure() {
        return lane.<@Nullable String>call(qp::failure);
    }

    /** Its attributes now ({@code ibv_query_qp}). The PSNs are the next to be assigned and expected. */
    public QpAttributes query() {
        QpAttributes attributes = new QpAttributes();
        node.run(() -> qp.query(attributes.values));
        return attributes;
    }

    /** Changes the state, for a transition that needs no attributes. */
    public void modify(QpState state) {
        modify(state, new QpAttributes());
    }

    /**
     * Changes the state ({@code ibv_modify_qp}). {@link QpAttributes} tells what each transition takes.
     *
     * @throws IllegalStateException if there is no such transition
     * @throws IllegalArgumentException if attributes are missing or not allowed; the message names them
     * @throws RdmaException {@code BUSY} if it is in SQD and has not drained
     */
    public void modify(QpState state, QpAttributes attributes) {
        node.run(() -> lane.engine.modifyQp(qp, state, attributes.values, attributes.given));
    }

    /**
     * Posts a copy of a send request ({@code ibv_post_send}). While a thread keeps polling the device, the
     * request may wait for the next poll, to leave in a batch. In ERR and SQE it completes as flushed.
     *
     * @throws RdmaException {@code QUEUE_FULL} if there is no room
     * @throws IllegalArgumentException if the request does not fit itself, its memory or this queue pair
     * @throws IllegalStateException before RTS
     */
    public void post(SendRequest request) {
        post(request.asArray, 1);
    }

    /** Posts the first {@code count} send requests: all of them, or, if it throws, none. */
    public void post(SendRequest[] requests, int count) {
        Objects.checkFromIndexSize(0, count, requests.length);
        lane.enter();
        try {
            node.checkOpen();
            qp.checkRoomForSends(count);
            for (int i = 0; i < count; i++) {
                SendWrChecks.check(qp, requests[i].wr);
            }
            long bytes = 0;
            for (int i = 0; i < count; i++) {
                bytes += qp.post(requests[i].wr);
            }
            lane.onPosted(qp, count, bytes);
        } finally {
            lane.exit();
        }
    }

    /**
     * Posts a copy of a receive ({@code ibv_post_recv}). In ERR it completes as flushed.
     *
     * @throws RdmaException {@code QUEUE_FULL} if there is no room
     * @throws IllegalArgumentException if a range is not writable memory of this domain
     * @throws IllegalStateException in RESET, or with a shared receive queue
     */
    public void post(ReceiveRequest request) {
        post(request.asArray, 1);
    }

    /** Posts the first {@code count} receives: all of them, or, if it throws, none. */
    public void post(ReceiveRequest[] requests, int count) {
        lane.enter();
        try {
            node.checkOpen();
            qp.checkTakesReceives();
            ReceiveRequest.addAll(qp.initAttr.receives(), requests, count);
            qp.receivesPosted();
        } finally {
            lane.exit();
        }
    }

    /**
     * Makes a UD queue pair receive a multicast group's datagrams, on UDP port 4791, and joins the IP group on the
     * device's interface ({@code ibv_attach_mcast}).
     *
     * @throws RdmaException if the host refuses, or the device has too many groups
     */
    public void attach(InetAddress group) {
        node.run(() -> lane.engine.groups.attach(qp, group));
    }

    /** Undoes {@link #attach} ({@code ibv_detach_mcast}). Closing does that too. */
    public void detach(InetAddress group) {
        node.run(() -> lane.engine.groups.detach(qp, group));
    }

    /** Whether it, or anything that it depends on, has been closed. */
    public boolean isClosed() {
        return node.isClosed();
    }

    /** Destroys it ({@code ibv_destroy_qp}). Outstanding work gets no completions: for those, move to ERR first. */
    @Override
    public void close() {
        node.close();
    }

    @Override
    public String toString() {
        return qp.toString();
    }

    private void release() {
        lane.engine.destroyQp(qp);
        if (qp.hasRaisedEvents()) {
            domain.device.context.events.forget(this);
        }
    }

    /** Builds a {@link QueuePair} ({@code ibv_qp_init_attr}). Only the completion queues are required. Not thread safe. */
    public static final class Builder {
        private final ProtectionDomain domain;
        private final QpType type;
        private @Nullable CompletionQueue sendCq;
        private @Nullable CompletionQueue receiveCq;
        private @Nullable SharedReceiveQueue shared;
        private int sendDepth = 128;
        private int receiveDepth = 128;
        private int maxSendSges = Limits.SGES;
        private int maxReceiveSges = Limits.SGES;
        private int maxInline = Limits.INLINE_BYTES;
        private boolean signalAll;
        private OptionalInt number = OptionalInt.empty();

        Builder(ProtectionDomain domain, QpType type) {
            this.domain = domain;
            this.type = type;
        }

        /** Where both sends and receives complete. */
        public Builder completionQueue(CompletionQueue queue) {
            return sendCompletionQueue(queue).receiveCompletionQueue(queue);
        }

        /** Where sends complete. */
        public Builder sendCompletionQueue(CompletionQueue queue) {
            sendCq = queue;
            return this;
        }

        /** Where receives complete. */
        public Builder receiveCompletionQueue(CompletionQueue queue) {
            receiveCq = queue;
            return this;
        }

        /** Takes receives from a shared queue instead of its own. */
        public Builder sharedReceiveQueue(SharedReceiveQueue queue) {
            shared = queue;
            return this;
        }

        /** How many sends may be outstanding: 128 by default. Depth takes memory only when it is used. */
        public Builder sendDepth(int depth) {
            sendDepth = Limits.check("sendDepth", depth, 0, Limits.QUEUE_DEPTH);
            return this;
        }

        /** How many receives may be posted: 128 by default. */
        public Builder receiveDepth(int depth) {
            receiveDepth = Limits.check("receiveDepth", depth, 0, Limits.QUEUE_DEPTH);
            return this;
        }

        /** How many local ranges a send may have: by default, the device's limit. */
        public Builder maxSendSges(int count) {
            maxSendSges = Limits.check("maxSendSges", count, 0, Limits.SGES);
            return this;
        }

        /** How many local ranges a receive may have: by default, the device's limit. */
        public Builder maxReceiveSges(int count) {
            maxReceiveSges = Limits.check("maxReceiveSges", count, 0, Limits.SGES);
            return this;
        }

        /** How many bytes a request may carry inline: by default, the device's limit. */
        public Builder maxInline(int bytes) {
            maxInline = Limits.check("maxInline", bytes, 0, Limits.INLINE_BYTES);
            return this;
        }

        /** Whether every send gives a completion, whatever its request says. */
        public Builder signalAll(boolean signalAll) {
            this.signalAll = signalAll;
            return this;
        }

        /** Chooses the QP number, which is otherwise random. A connection manager needs number 1 for itself. */
        public Builder number(int number) {
            this.number = OptionalInt.of(Checks.range("QP number", number, 1, PacketLayout.MULTICAST_QP - 1));
            return this;
        }

        /**
         * Makes the queue pair.
         *
         * @throws RdmaException {@code IN_USE} if the chosen number is, {@code LIMIT} if the device is full
         */
        public QueuePair create() {
            CompletionQueue sends = sendCq;
            CompletionQueue receives = receiveCq;
            if (sends == null || receives == null) {
                throw new IllegalStateException("a queue pair needs a completion queue for sends and for receives");
            }
            domain.node.checkOpen();
            return sends.lane.call(() -> new QueuePair(this, sends, receives));
        }
    }
}
