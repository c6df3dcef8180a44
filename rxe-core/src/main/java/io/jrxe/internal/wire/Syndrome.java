package io.jrxe.internal.wire;

/** The first byte of an AETH. */
public final class Syndrome {
    /** An ACK with no credit information: a count of zero would tell a NIC that no receive is posted. */
    public static final int ACK = 0x1F;

    public static final int SEQUENCE_ERROR = 0x60;
    public static final int INVALID_REQUEST = 0x61;
    public static final int REMOTE_ACCESS_ERROR = 0x62;
    public static final int REMOTE_OPERATION_ERROR = 0x63;

    private static final int KIND = 0xE0;
    private static final int RNR_NAK = 0x20;
    private static final long RNR_UNIT_NS = 10_000;

    private Syndrome() {}

    public static boolean isAck(int syndrome) {
        return (syndrome & KIND) == 0;
    }

    public static boolean isRnrNak(int syndrome) {
        return (syndrome & KIND) == RNR_NAK;
    }

    public static boolean isFatal(int syndrome) {
        return syndrome >= INVALID_REQUEST && syndrome <= REMOTE_OPERATION_ERROR;
    }

    public static int rnrNak(int timerCode) {
        return RNR_NAK | timerCode;
    }

    /** The wait that an RNR NAK asks for. The codes run 1, 2, 3, 4, 6, 8, 12, ... units, and 0 stands for 32. */
    public static long rnrDelayNs(int syndrome) {
        int code = (syndrome & ~KIND) == 0 ? 32 : syndrome & ~KIND;
        return code == 1 ? RNR_UNIT_NS : ((2 + (code & 1)) * RNR_UNIT_NS) << (code / 2 - 1);
    }
}
