package io.jrxe.uverbs.abi;

/** The commands of {@code uverbs0} that rxe's provider sends, with the structures of each request and answer. */
@SuppressWarnings("ImmutableEnumChecker") // a layout does not change
public enum VerbsCommand {
    GET_CONTEXT(0, Layout.GET_CONTEXT, Layout.CONTEXT),
    QUERY_DEVICE(1, Layout.QUERY_DEVICE, Layout.DEVICE),
    QUERY_PORT(2, Layout.QUERY_PORT, Layout.PORT),
    ALLOC_PD(3, Layout.ALLOC_PD, Layout.PD),
    DEALLOC_PD(4, Layout.DEALLOC_PD, Layout.NOTHING),
    CREATE_AH(5, Layout.CREATE_AH, Layout.AH, Layout.RXE_AH),
    DESTROY_AH(8, Layout.DESTROY_AH, Layout.NOTHING),
    REG_MR(9, Layout.REG_MR, Layout.MR),
    DEREG_MR(13, Layout.DEREG_MR, Layout.NOTHING),
    ALLOC_MW(14, Layout.ALLOC_MW, Layout.MW),
    DEALLOC_MW(16, Layout.DEALLOC_MW, Layout.NOTHING),
    CREATE_COMP_CHANNEL(17, Layout.CREATE_CHANNEL, Layout.CHANNEL),
    CREATE_CQ(18, Layout.CREATE_CQ, Layout.CQ, Layout.RXE_CQ),
    RESIZE_CQ(19, Layout.RESIZE_CQ, Layout.RESIZED_CQ, Layout.RXE_CQ),
    DESTROY_CQ(20, Layout.DESTROY_CQ, Layout.DESTROYED_CQ),
    REQ_NOTIFY_CQ(23, Layout.NOTIFY_CQ, Layout.NOTHING),
    CREATE_QP(24, Layout.CREATE_QP, Layout.QP, Layout.RXE_QP),
    QUERY_QP(25, Layout.QUERY_QP, Layout.QUERIED_QP),
    MODIFY_QP(26, Layout.MODIFY_QP, Layout.NOTHING),
    DESTROY_QP(27, Layout.DESTROY_QP, Layout.DESTROYED_QP),
    POST_SEND(28, Layout.POST_SEND, Layout.POSTED),
    ATTACH_MCAST(30, Layout.ATTACH, Layout.NOTHING),
    DETACH_MCAST(31, Layout.DETACH, Layout.NOTHING),
    CREATE_SRQ(32, Layout.CREATE_SRQ, Layout.SRQ, Layout.RXE_SRQ),
    MODIFY_SRQ(33, Layout.MODIFY_SRQ, Layout.NOTHING),
    QUERY_SRQ(34, Layout.QUERY_SRQ, Layout.QUERIED_SRQ),
    DESTROY_SRQ(35, Layout.DESTROY_SRQ, Layout.DESTROYED_SRQ),
    CREATE_XSRQ(39, Layout.CREATE_XSRQ, Layout.SRQ, Layout.RXE_SRQ),
    EX_QUERY_DEVICE(VerbsCommand.EXTENDED | 1, Layout.EX_QUERY_DEVICE, Layout.EX_DEVICE),
    EX_CREATE_CQ(VerbsCommand.EXTENDED | 18, Layout.EX_CREATE_CQ, Layout.EX_CQ, Layout.RXE_CQ),
    EX_CREATE_QP(VerbsCommand.EXTENDED | 24, Layout.EX_CREATE_QP, Layout.EX_QP, Layout.RXE_QP);

    static final int EXTENDED = 1 << 31;

    final int number;
    final Layout request;
    final Layout answer;
    final Layout providerAnswer;

    VerbsCommand(int number, Layout request, Layout answer) {
        this(number, request, answer, Layout.NOTHING);
    }

    VerbsCommand(int number, Layout request, Layout answer, Layout providerAnswer) {
        this.number = number;
        this.request = request;
        this.answer = answer;
        this.providerAnswer = providerAnswer;
    }

    static VerbsCommand of(int number) {
        for (VerbsCommand command : values()) {
            if (command.number == number) {
                return command;
            }
        }
        throw Errno.EOPNOTSUPP.because(String.format("rxe0 has no command %#x", number));
    }
}
