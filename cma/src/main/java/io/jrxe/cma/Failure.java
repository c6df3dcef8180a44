package io.jrxe.cma;

import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;

/** Why an event tells of failure. The exception is made on demand, so that its stack is that of whoever asks. */
record Failure(int status, Reason reason, String message) {
    private static final int ENOMEM = 12;
    private static final int ENODEV = 19;
    private static final int EINVAL = 22;
    private static final int EADDRINUSE = 98;
    private static final int EADDRNOTAVAIL = 99;
    private static final int ENETUNREACH = 101;
    private static final int ETIMEDOUT = 110;

    static Failure timedOut(Reason reason, String message) {
        return new Failure(-ETIMEDOUT, reason, message);
    }

    static Failure unreachable(String message) {
        return new Failure(-ENETUNREACH, Reason.UNREACHABLE, message);
    }

    static Failure noDevice(String message) {
        return new Failure(-ENODEV, Reason.DISCONNECTED, message);
    }

    /** Describes what a verb or the host threw during {@code action}. */
    static Failure of(String action, RuntimeException cause) {
        Reason reason = cause instanceof RdmaException known ? known.reason() : Reason.WORK_FAILED;
        int errno = switch (reason) {
            case IN_USE -> EADDRINUSE;
            case ADDRESS_NOT_AVAILABLE -> EADDRNOTAVAIL;
            case UNREACHABLE -> ENETUNREACH;
            case UNSUPPORTED -> ENODEV;
            case LIMIT -> ENOMEM;
            default -> EINVAL;
        };
        return new Failure(-errno, reason, action + ": " + cause.getMessage());
    }

    RdmaException toException() {
        return new RdmaException(reason, message);
    }
}
