package io.jrxe.uverbs.verbs;

import io.jrxe.internal.Internals;
import io.jrxe.internal.queue.ReceiveQueue;
import io.jrxe.internal.transport.Limits;
import io.jrxe.uverbs.abi.Errno;
import io.jrxe.uverbs.abi.Layout;
import io.jrxe.uverbs.abi.Struct;
import io.jrxe.uverbs.abi.VerbsRequest;
import io.jrxe.verbs.AsyncEvent;
import io.jrxe.verbs.SharedReceiveQueue;
import java.util.List;

/** A shared receive queue. */
final class UserSrq extends UserObject {
    private static final int MAX_WR = 1, LIMIT = 2;

    final SharedReceiveQueue queue;
    final EventPipe.Source events;

    private final ReceiveRing receives;
    /** Guarded by the lane lock, and changed by commands. */
    private int limit;

    UserSrq(UserPd pd, int handle, VerbsRequest request) {
        super(pd.context, handle, List.of(pd));
        Struct in = request.in;
        Errno.EOPNOTSUPP.unless(!in.has("srq_type") || !in.isSet("srq_type"), "there is no XRC or tag matching");
        int maxSges = Math.max(1, in.getInt("max_sge", 0, Limits.SGES));
        events = new EventPipe.Source(in.get("user_handle"));
        limit = in.getInt("srq_limit");
        receives = new ReceiveRing(pd, depthOf(in), maxSges);
        queue = pd.domain.createSharedReceiveQueue(1, maxSges);
        ReceiveQueue inner = Internals.SHARED_RECEIVES.of(queue);
        inner.setSource(() -> supply(inner));
        request.out
                .set("srq_handle", handle)
                .set("max_wr", receives.ring().capacity())
                .set("max_sge", maxSges);
        receives.ring().describe(request.providerOut.set("srq_num", handle).nested("mi"));
    }

    void modify(VerbsRequest request) {
        Struct in = request.in;
        int mask = in.getInt("attr_mask");
        int depth = (mask & MAX_WR) != 0 ? depthOf(in) : receives.ring().capacity();
        int newLimit = (mask & LIMIT) != 0 ? in.getInt("srq_limit", 0, depth) : context.lane.call(() -> limit);
        Errno.EINVAL.unless(newLimit <= depth, "max_wr is below the limit");
        if ((mask & MAX_WR) != 0) {
            long address = request.providerIn(Layout.RXE_MODIFY_SRQ).get("mmap_info_addr");
            receives.resize(depth);
            Struct mapping = new Struct(Layout.MAPPING);
            receives.ring().describe(mapping);
            request.answerAt(address, mapping);
        }
        if ((mask & LIMIT) != 0) {
            context.lane.run(() -> limit = newLimit);
        }
    }

    void query(Struct out) {
        out.set("max_wr", receives.ring().capacity())
                .set("max_sge", receives.maxSges)
                .set("srq_limit", context.lane.call(() -> limit));
    }

    @Override
    void close() {
        queue.close();
        context.rings.free(receives.ring());
        context.asyncEvents().withdraw(events);
    }

    private static int depthOf(Struct in) {
        return in.getInt("max_wr", 1, DeviceAttributes.MAX_WORK_REQUESTS);
    }

    private void supply(ReceiveQueue inner) {
        if (receives.moveOne(inner) && receives.size() < limit) {
            limit = 0;
            context.asyncEvents().post(events, AsyncEvent.Type.SRQ_LIMIT_REACHED);
        }
    }
}
