package io.jrxe.uverbs.abi;

/** The commands of {@code rdma_cm} that librdmacm sends where there is no AF_IB, with their structures. */
@SuppressWarnings("ImmutableEnumChecker") // a layout does not change
public enum CmCommand {
    CREATE_ID(0, Layout.CREATE_ID, Layout.ID),
    DESTROY_ID(1, Layout.DESTROY_ID, Layout.EVENT_COUNT),
    BIND_IP(2, Layout.BIND, Layout.NOTHING),
    RESOLVE_IP(3, Layout.RESOLVE_ADDRESS, Layout.NOTHING),
    RESOLVE_ROUTE(4, Layout.RESOLVE_ROUTE, Layout.NOTHING),
    QUERY_ROUTE(5, Layout.QUERY_ROUTE, Layout.ROUTE),
    CONNECT(6, Layout.CONNECT, Layout.NOTHING),
    LISTEN(7, Layout.LISTEN, Layout.NOTHING),
    ACCEPT(8, Layout.ACCEPT, Layout.NOTHING),
    REJECT(9, Layout.REJECT, Layout.NOTHING),
    DISCONNECT(10, Layout.DISCONNECT, Layout.NOTHING),
    INIT_QP_ATTR(11, Layout.INIT_QP_ATTR, Layout.QP_ATTR),
    GET_EVENT(12, Layout.GET_EVENT, Layout.EVENT),
    SET_OPTION(14, Layout.SET_OPTION, Layout.NOTHING),
    NOTIFY(15, Layout.NOTIFY, Layout.NOTHING),
    JOIN_IP_MCAST(16, Layout.JOIN, Layout.ID),
    LEAVE_MCAST(17, Layout.DESTROY_ID, Layout.EVENT_COUNT),
    MIGRATE_ID(18, Layout.MIGRATE, Layout.EVENT_COUNT);

    public final int number;
    final Layout request;
    final Layout answer;

    CmCommand(int number, Layout request, Layout answer) {
        this.number = number;
        this.request = request;
        this.answer = answer;
    }

    static CmCommand of(int number) {
        for (CmCommand command : values()) {
            if (command.number == number) {
                return command;
            }
        }
        throw Errno.ENOSYS.because("rdma_cm has no command " + Integer.toUnsignedString(number));
    }
}
