package io.jrxe.internal.cma;

import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;

/** Why an event tells of failure. The exception is made on demand, so that its stack is that of whoever asks. */
public record CmError(int status, Reason reason, String message) {
    private static final int ENOMEM = 12;
    private static final int ENODEV = 19;
    private static final int EINVAL = 22;
    private static final int EADDRINUSE = 98;
    private static final int EADDRNOTAVAIL = 99;
    private static final int ENETUNREACH = 101;
    private static final int ECONNRESET = 104;
    public static final int ETIMEDOUT = 110;

    static CmError timedOut(Reason reason, String message) {
        return new CmError(-ETIMEDOUT, reason, message);
    }

    static CmError unreachable(String message) {
        return new CmError(-ENETUNREACH, Reason.UNREACHABLE, message);
    }

    static CmError reset(String message) {
        return new CmError(-ECONNRESET, Reason.UNREACHABLE, message);
    }

    static CmError noDevice(String message) {
        return new CmError(-ENODEV, Reason.DISCONNECTED, message);
    }

    /** Describes what a verb or the host threw during {@code action}. */
    static CmError of(String action, RuntimeException cause) {
        Reason reason = cause instanceof RdmaException known ? known.reason() : Reason.WORK_FAILED;
        int errno = switch (reason) {
            case IN_USE -> EADDRINUSE;
            case ADDRESS_NOT_AVAILABLE -> EADDRNOTAVAIL;
            case UNREACHABLE -> ENETUNREACH;
            case UNSUPPORTED -> ENODEV;
            case LIMIT -> ENOMEM;
            default -> EINVAL;
        };
        return new CmError(-errno, reason, action + ": " + cause.getMessage());
    }

    public RdmaException toException() {
        return new RdmaException(reason, message);
    }
}
