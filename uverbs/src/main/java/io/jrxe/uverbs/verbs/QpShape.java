package io.jrxe.uverbs.verbs;

import io.jrxe.internal.transport.Limits;
import io.jrxe.uverbs.abi.Errno;
import io.jrxe.uverbs.abi.Layout;
import io.jrxe.uverbs.abi.Struct;
import io.jrxe.verbs.QpType;

/** What a queue pair is made with. As on rxe, the ranges of a send and its inline bytes share their room. */
record QpShape(
        QpType type,
        boolean signalsAll,
        int sendDepth,
        int maxSendSges,
        int maxInline,
        int receiveDepth,
        int maxReceiveSges) {
    static QpShape of(Struct in) {
        QpType type = switch (in.getInt("qp_type")) {
            case 2 -> QpType.RC;
            case 3 -> QpType.UC;
            case 4 -> QpType.UD;
            default -> throw Errno.EOPNOTSUPP.because("there are only RC, UC and UD");
        };
        Errno.EOPNOTSUPP.unless(
                !in.has("comp_mask") || (in.get("comp_mask") | in.get("create_flags")) == 0,
                "a queue pair takes no flags");
        int room = Math.max(
                in.getInt("max_send_sge", 0, Limits.SGES) * Layout.SGE.size,
                in.getInt("max_inline_data", 0, Limits.INLINE_BYTES));
        boolean receives = !in.isSet("is_srq");
        return new QpShape(
                type,
                in.isSet("sq_sig_all"),
                in.getInt("max_send_wr", 0, DeviceAttributes.MAX_WORK_REQUESTS),
                Math.min(Limits.SGES, room / Layout.SGE.size),
                room,
                receives ? in.getInt("max_recv_wr", 0, DeviceAttributes.MAX_WORK_REQUESTS) : 0,
                receives ? in.getInt("max_recv_sge", 0, Limits.SGES) : 0);
    }
}
