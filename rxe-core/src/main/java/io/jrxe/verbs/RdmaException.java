package io.jrxe.verbs;

import org.jspecify.annotations.Nullable;

/**
 * A failure that a correct program can meet: where the C libraries set {@code errno}. The message is one line that
 * names the cause. Misuse throws {@link IllegalArgumentException} or {@link IllegalStateException} instead.
 */
public final class RdmaException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** The kind of failure. */
    private final Reason reason;

    /** Makes an exception with no underlying cause. */
    public RdmaException(Reason reason, String message) {
        this(reason, message, null);
    }

    /** Makes an exception that wraps another. */
    public RdmaException(Reason reason, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.reason = reason;
    }

    /** The kind of failure, for programs to act on. */
    public Reason reason() {
        return reason;
    }

    /** The kinds of failure. Later releases may add more. */
    public enum Reason {
        /** A port, QP number or key is taken ({@code EADDRINUSE}). */
        IN_USE,
        /** The address is not one of this host's ({@code EADDRNOTAVAIL}). */
        ADDRESS_NOT_AVAILABLE,
        /** There is no route, or the peer never answered ({@code EHOSTUNREACH}). */
        UNREACHABLE,
        /** The caller's deadline passed ({@code ETIMEDOUT}). */
        TIMED_OUT,
        /** The peer refused the connection ({@code ECONNREFUSED}). */
        REJECTED,
        /** The connection has ended ({@code ENOTCONN}). */
        DISCONNECTED,
        /** A stated limit was reached ({@code ENOMEM}). */
        LIMIT,
        /** A work queue has no room; nothing was posted ({@code ENOMEM}). */
        QUEUE_FULL,
        /** The resource cannot do that until earlier work ends ({@code EBUSY}). */
        BUSY,
        /** This host or class path cannot do that ({@code EOPNOTSUPP}). */
        UNSUPPORTED,
        /** A work request, or its completion queue, failed. */
        WORK_FAILED,
        /** This end or its peer has shut the connection down in good order ({@code ESHUTDOWN}). */
        SHUT_DOWN
    }
}
