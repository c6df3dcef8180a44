package io.jrxe.uverbs.verbs;

import io.jrxe.internal.Internals;
import io.jrxe.internal.device.InnerQp;
import io.jrxe.internal.queue.Cqe;
import io.jrxe.internal.queue.QpOwner;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.uverbs.abi.Addressing;
import io.jrxe.uverbs.abi.Errno;
import io.jrxe.uverbs.abi.Layout;
import io.jrxe.uverbs.abi.QpMask;
import io.jrxe.uverbs.abi.Struct;
import io.jrxe.uverbs.abi.VerbsRequest;
import io.jrxe.uverbs.ring.Doorbells;
import io.jrxe.uverbs.ring.SharedRing;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.AsyncEvent;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.QpAttributes;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.WorkOpcode;
import java.net.InetAddress;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A queue pair whose requests come from a program's rings, and whose completions go to them. */
final class UserQp extends UserObject implements QpOwner {
    final EventPipe.Source events;

    private final UserCq sendCq;
    private final UserCq receiveCq;
    private final QpShape shape;
    private final QueuePair queuePair;
    private final InnerQp inner;
    private final SendRing sends;
    private final @Nullable ReceiveRing receives;
    private final Set<InetAddress> groups = new HashSet<>();

    // Guarded by the lane lock.
    private boolean takesSends;
    /** How many more receives are flushed before the next sweep. A program that kept posting would hold the lock for ever. */
    private int flushable;

    private boolean draining;
    private boolean tellsOfDrain;

    UserQp(UserPd pd, UserCq sendCq, UserCq receiveCq, @Nullable UserSrq srq, int handle, QpShape shape, long cookie) {
        super(pd.context, handle, srq == null ? List.of(pd, sendCq, receiveCq) : List.of(pd, sendCq, receiveCq, srq));
        this.sendCq = sendCq;
        this.receiveCq = receiveCq;
        this.shape = shape;
        events = new EventPipe.Source(cookie);
        context.checkRoomForQueuePair();
        SharedRing ring = context.rings.allocate(shape.sendDepth(), Layout.SEND_WQE.size + shape.maxInline());
        receives = srq == null ? new ReceiveRing(pd, shape.receiveDepth(), shape.maxReceiveSges()) : null;
        QueuePair.Builder builder = pd.domain
                .queuePair(shape.type())
                .completionQueue(context.shared.ownersQueue)
                .sendDepth(Math.min(ring.capacity(), SendRing.MAX_OUTSTANDING));
        try (Cleanup cleanup = new Cleanup()) {
            cleanup.add(() -> freeRings(ring));
            queuePair = (srq == null ? builder : builder.sharedReceiveQueue(srq.queue)).create();
            cleanup.dismiss();
        }
        inner = Internals.QUEUE_PAIR.of(queuePair);
        sends = new SendRing(ring, inner, new SendWqeReader(pd, shape, ring));
        context.lane.run(() -> {
            inner.setOwner(this);
            context.attach(this);
            if (receives != null) {
                flushable = receives.ring().capacity();
                inner.receives().setSource(() -> supply(receives));
            }
        });
    }

    void describe(VerbsRequest request) {
        describeCapacity(request.out.set("qp_handle", handle).set("qpn", queuePair.number()));
        sends.ring.describe(request.providerOut.nested("sq_mi"));
        if (receives != null) {
            receives.ring().describe(request.providerOut.nested("rq_mi"));
        }
    }

    void modify(Struct in) {
        QpState from = queuePair.state();
        QpChange change = new QpChange(in, from, context.shared.addressing);
        context.lane.run(() -> {
            takesSends &= change.state != QpState.RESET;
            if (change.attributes.notifyDrained()) {
                draining = true;
                tellsOfDrain = change.has(QpMask.EN_SQD_ASYNC_NOTIFY) && in.isSet("en_sqd_async_notify");
            }
        });
        try {
            queuePair.modify(change.state, change.attributes);
            if (change.state == QpState.RESET) {
                context.lane.run(this::discardWork);
            }
        } finally {
            followState();
        }
    }

    void query(Struct out) {
        QpState state = queuePair.state();
        QpAttributes attributes = queuePair.query();
        QpMask.describe(state, attributes, out);
        describeCapacity(out.set("cur_qp_state", out.get("qp_state"))
                .set("sq_draining", state == QpState.SQD && context.lane.call(() -> draining))
                .set("sq_sig_all", shape.signalsAll()));
        AddressHandle destination = attributes.destination();
        if (destination != null) {
            Addressing.writePath(destination, out.nested("dest"));
        }
    }

    /** The doorbell is a call only until the queue pair is known to take sends. */
    void postSend(Struct in) {
        Errno.EINVAL.unless(!in.isSet("wr_count"), "requests are posted through the ring");
        boolean taken = followState();
        context.lane.run(() -> {
            if (taken) {
                sends.take();
                context.lane.flush();
            } else {
                sends.discard();
            }
        });
        Errno.EINVAL.unless(taken, "the queue pair takes no send before RTS");
    }

    void attach(Struct in) {
        InetAddress group = context.shared.addressing.addressOf(in.getBytes("gid"));
        queuePair.attach(group);
        groups.add(group);
    }

    void detach(Struct in) {
        InetAddress group = context.shared.addressing.addressOf(in.getBytes("gid"));
        queuePair.detach(group);
        groups.remove(group);
    }

    /** Under the lane lock. */
    void takeSends() {
        if (takesSends) {
            sends.take();
        }
    }

    /** Under the lane lock. Returns false if it is no longer in ERR. */
    boolean flushReceives() {
        boolean failed = inner.state() == QpState.ERR;
        if (receives != null) {
            flushable = receives.ring().capacity();
            if (failed && receives.size() > 0) {
                inner.receivesPosted();
            }
        }
        return failed;
    }

    @Override
    void checkDestroyable() {
        Errno.EBUSY.unless(groups.isEmpty(), "it is attached to a multicast group");
    }

    @Override
    void close() {
        context.lane.run(() -> {
            takesSends = false;
            context.doorbells.setState(handle, 0);
        });
        queuePair.close();
        context.lane.run(() -> context.detach(this));
        freeRings(sends.ring);
        context.asyncEvents().withdraw(events);
    }

    @Override
    public void onCompletion(Cqe entry) {
        boolean isReceive = entry.opcode == WorkOpcode.RECEIVE || entry.opcode == WorkOpcode.RECEIVE_WRITE_IMMEDIATE;
        boolean failed = entry.status != CompletionStatus.SUCCESS;
        if (failed && entry.status != CompletionStatus.FLUSHED) {
            context.shared.note(entry.cause);
        }
        if ((isReceive || sends.retire() || failed) && !(isReceive ? receiveCq : sendCq).add(entry)) {
            onFailure("its completion queue overran");
        }
        if (takesSends && sends.wantsTaking()) {
            context.ringAgain(this);
        }
    }

    /** It is put off, so that the completions that came before it are in their rings first. */
    @Override
    public void onEvent(AsyncEvent.Type type) {
        draining &= type != AsyncEvent.Type.SQ_DRAINED;
        if (type != AsyncEvent.Type.SQ_DRAINED || tellsOfDrain) {
            context.lane.defer(() -> context.asyncEvents().post(events, type));
        }
    }

    @Override
    public void onFailure(String cause) {
        if (inner.state() != QpState.ERR) {
            onEvent(AsyncEvent.Type.QP_FATAL);
            inner.stop();
        }
    }

    @Override
    public void onPeerLost(String cause) {}

    @Override
    public void onClosed() {}

    @Override
    public long peerTimeoutNs() {
        return 0;
    }

    @Override
    public String peerTimeoutOption() {
        return "timeout";
    }

    @Override
    public ReceivePolicy receivePolicy() {
        return ReceivePolicy.STANDARD;
    }

    private void supply(ReceiveRing ring) {
        boolean failed = inner.state() == QpState.ERR;
        if (failed) {
            context.sweepWhileFailed(this);
        }
        if ((!failed || flushable > 0) && ring.moveOne(inner.receives()) && failed) {
            flushable--;
        }
    }

    /** Tells the preloaded library whether a post may ring the doorbell, and returns that. */
    private boolean followState() {
        return context.lane.call(() -> {
            takesSends = !EnumSet.range(QpState.RESET, QpState.RTR).contains(inner.state());
            context.doorbells.setState(handle, takesSends ? Doorbells.TAKES_SENDS : 0);
            return takesSends;
        });
    }

    private void freeRings(SharedRing sendRing) {
        context.rings.free(sendRing);
        if (receives != null) {
            context.rings.free(receives.ring());
        }
    }

    private void discardWork() {
        sends.discard();
        if (receives != null) {
            receives.discard();
        }
    }

    private void describeCapacity(Struct out) {
        out.set("max_send_wr", sends.ring.capacity())
                .set("max_send_sge", shape.maxSendSges())
                .set("max_inline_data", shape.maxInline())
                .set("max_recv_wr", receives == null ? 0 : receives.ring().capacity())
                .set("max_recv_sge", shape.maxReceiveSges());
    }
}
