package io.jrxe.uverbs.abi;

import io.jrxe.verbs.QpAttributes;
import io.jrxe.verbs.QpState;
import java.util.List;

/** The bits of {@code ibv_qp_attr_mask}, and the numbers of the states. */
public final class QpMask {
    public static final int STATE = 1, CUR_STATE = 1 << 1, EN_SQD_ASYNC_NOTIFY = 1 << 2, ACCESS_FLAGS = 1 << 3;
    public static final int PKEY_INDEX = 1 << 4, PORT = 1 << 5, QKEY = 1 << 6, AV = 1 << 7, PATH_MTU = 1 << 8;
    public static final int TIMEOUT = 1 << 9, RETRY_CNT = 1 << 10, RNR_RETRY = 1 << 11, RQ_PSN = 1 << 12;
    public static final int MAX_QP_RD_ATOMIC = 1 << 13, ALT_PATH = 1 << 14, MIN_RNR_TIMER = 1 << 15, SQ_PSN = 1 << 16;
    public static final int MAX_DEST_RD_ATOMIC = 1 << 17, PATH_MIG_STATE = 1 << 18, CAP = 1 << 19, DEST_QPN = 1 << 20;

    /** By {@code ibv_qp_state}. */
    public static final List<QpState> STATES =
            List.of(QpState.RESET, QpState.INIT, QpState.RTR, QpState.RTS, QpState.SQD, QpState.SQE, QpState.ERR);

    private QpMask() {}

    public static QpState state(Struct holder, String field) {
        return STATES.get(holder.getInt(field, 0, STATES.size() - 1));
    }

    /** Fills the fields that the answers to QUERY_QP and INIT_QP_ATTR have in common. */
    public static void describe(QpState state, QpAttributes attributes, Struct into) {
        into.set("qp_state", STATES.indexOf(state))
                .set("port_num", 1)
                .set("qkey", attributes.qKey())
                .set("qp_access_flags", AccessBits.of(attributes.grantedAccess()))
                .set("path_mtu", attributes.pathMtu().code())
                .set("dest_qp_num", attributes.destinationQp())
                .set("rq_psn", attributes.receivePsn())
                .set("sq_psn", attributes.sendPsn())
                .set("max_dest_rd_atomic", attributes.maxResponderReads())
                .set("max_rd_atomic", attributes.maxRequesterReads())
                .set("min_rnr_timer", attributes.minRnrTimer())
                .set("timeout", attributes.timeout())
                .set("retry_cnt", attributes.retryCount())
                .set("rnr_retry", attributes.rnrRetryCount());
    }
}
