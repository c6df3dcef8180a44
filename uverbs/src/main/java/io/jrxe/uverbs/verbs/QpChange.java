package io.jrxe.uverbs.verbs;

import static io.jrxe.uverbs.abi.QpMask.ACCESS_FLAGS;
import static io.jrxe.uverbs.abi.QpMask.AV;
import static io.jrxe.uverbs.abi.QpMask.CAP;
import static io.jrxe.uverbs.abi.QpMask.CUR_STATE;
import static io.jrxe.uverbs.abi.QpMask.DEST_QPN;
import static io.jrxe.uverbs.abi.QpMask.MAX_DEST_RD_ATOMIC;
import static io.jrxe.uverbs.abi.QpMask.MAX_QP_RD_ATOMIC;
import static io.jrxe.uverbs.abi.QpMask.MIN_RNR_TIMER;
import static io.jrxe.uverbs.abi.QpMask.PATH_MTU;
import static io.jrxe.uverbs.abi.QpMask.PKEY_INDEX;
import static io.jrxe.uverbs.abi.QpMask.PORT;
import static io.jrxe.uverbs.abi.QpMask.QKEY;
import static io.jrxe.uverbs.abi.QpMask.RETRY_CNT;
import static io.jrxe.uverbs.abi.QpMask.RNR_RETRY;
import static io.jrxe.uverbs.abi.QpMask.RQ_PSN;
import static io.jrxe.uverbs.abi.QpMask.SQ_PSN;
import static io.jrxe.uverbs.abi.QpMask.STATE;
import static io.jrxe.uverbs.abi.QpMask.TIMEOUT;

import io.jrxe.internal.transport.Limits;
import io.jrxe.uverbs.abi.AccessBits;
import io.jrxe.uverbs.abi.Addressing;
import io.jrxe.uverbs.abi.Errno;
import io.jrxe.uverbs.abi.QpMask;
import io.jrxe.uverbs.abi.Struct;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.QpAttributes;
import io.jrxe.verbs.QpState;
import java.util.function.IntConsumer;

/** An {@code ibv_modify_qp}, as a state and attributes. The queue pair itself checks that they fit its transition. */
final class QpChange {
    static final int BITS_24 = 0xffffff;

    /** A device has one port, one partition and no alternate path, so these are checked and then forgotten. */
    private static final int PLACE = PKEY_INDEX | PORT;

    private static final int KNOWN = (DEST_QPN << 1) - 1 & ~CAP;

    final QpState state;
    final QpAttributes attributes = new QpAttributes();

    private final int mask;

    QpChange(Struct in, QpState from, Addressing addressing) {
        mask = in.getInt("attr_mask");
        Errno.EINVAL.unless((mask & ~KNOWN) == 0, "attr_mask names what cannot be changed");
        Errno.EINVAL.unless(
                !has(CUR_STATE) || QpMask.state(in, "cur_qp_state") == from, "cur_qp_state is not its state");
        state = has(STATE) ? QpMask.state(in, "qp_state") : from;
        Errno.EINVAL.unless(
                from != QpState.RESET || state != QpState.INIT || (mask & PLACE) == PLACE,
                "INIT needs pkey_index and port_num");
        Errno.EINVAL.unless(!has(PORT) || in.get("port_num") == 1, "port_num is not 1");
        Errno.EINVAL.unless(!has(PKEY_INDEX) || in.get("pkey_index") == 0, "pkey_index is not 0");

        copy(ACCESS_FLAGS, in, "qp_access_flags", bits -> attributes.access(AccessBits.toRights(bits)));
        copy(QKEY, in, "qkey", attributes::qKey);
        copy(PATH_MTU, in, "path_mtu", code -> attributes.pathMtu(Mtu.ofCode(code)));
        copy(DEST_QPN, in, "dest_qp_num", number -> attributes.destinationQp(number & BITS_24));
        copy(RQ_PSN, in, "rq_psn", psn -> attributes.receivePsn(psn & BITS_24));
        copy(SQ_PSN, in, "sq_psn", psn -> attributes.sendPsn(psn & BITS_24));
        copy(MAX_DEST_RD_ATOMIC, in, "max_dest_rd_atomic", count -> attributes.maxResponderReads(reads(count)));
        copy(MAX_QP_RD_ATOMIC, in, "max_rd_atomic", count -> attributes.maxRequesterReads(reads(count)));
        copy(MIN_RNR_TIMER, in, "min_rnr_timer", code -> attributes.minRnrTimer(code & 31));
        copy(TIMEOUT, in, "timeout", attributes::timeout);
        copy(RETRY_CNT, in, "retry_cnt", count -> attributes.retryCount(Math.min(count, 7)));
        copy(RNR_RETRY, in, "rnr_retry", count -> attributes.rnrRetryCount(Math.min(count, 7)));
        if (has(AV)) {
            attributes.destination(addressing.readPath(in.nested("dest"), attributes.destinationQp()));
        }
        if (from == QpState.RTS && state == QpState.SQD) {
            attributes.notifyDrained(true); // for sq_draining, whether or not the program wants the event
        }
    }

    boolean has(int bit) {
        return (mask & bit) != 0;
    }

    private void copy(int bit, Struct in, String field, IntConsumer setter) {
        if (has(bit)) {
            setter.accept(in.getInt(field));
        }
    }

    private static int reads(int count) {
        Errno.EINVAL.unless(count <= Limits.READS, "more READs are asked for than max_qp_rd_atom");
        return count;
    }
}
