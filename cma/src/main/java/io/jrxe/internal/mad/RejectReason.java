package io.jrxe.internal.mad;

/** The reasons in a REJ. */
public final class RejectReason {
    public static final int NO_RESOURCES = 3;
    public static final int TIMEOUT = 4;
    public static final int INVALID_COMM_ID = 6;
    public static final int INVALID_SERVICE_ID = 8;
    public static final int INVALID_TRANSPORT = 9;
    public static final int STALE_CONNECTION = 10;
    public static final int INVALID_GID = 12;
    public static final int INVALID_ALTERNATE_PATH = 18;
    public static final int REDIRECT = 24;
    public static final int INVALID_MTU = 26;
    public static final int CONSUMER = 28;

    private RejectReason() {}

    public static String describe(int reason) {
        String words = switch (reason) {
            case 1 -> "it has no queue pair available";
            case NO_RESOURCES -> "it has too many half-open connections or no resources";
            case TIMEOUT -> "it gave up waiting";
            case 5 -> "it does not support the request";
            case INVALID_COMM_ID -> "it no longer knows the connection";
            case INVALID_SERVICE_ID -> "nothing listens on that port";
            case INVALID_TRANSPORT -> "it does not serve this transport";
            case STALE_CONNECTION -> "it had a stale connection to this QP number; try again";
            case INVALID_GID -> "the addresses in the request are not those of the packet (NAT?)";
            case INVALID_ALTERNATE_PATH -> "it takes no alternate path";
            case INVALID_MTU -> "it cannot carry the path MTU";
            case 27 -> "it has too few responder resources";
            case CONSUMER -> "its application refused";
            case 35 -> "it does not support a vendor option";
            default -> "it refused the parameters";
        };
        return words + " (reason " + reason + ")";
    }
}
