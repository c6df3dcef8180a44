package io.jrxe.tools.common;

/** Ends a command with one line that tells the user what went wrong. */
public final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public static final int FAILED = 1;
    public static final int MISUSED = 2;

    /** The exit status. */
    public final int status;

    public Failure(String message) {
        this(message, FAILED);
    }

    private Failure(String message, int status) {
        super(message);
        this.status = status;
    }

    public Failure(String message, Exception cause) {
        super(message + ": " + cause.getMessage(), cause);
        status = FAILED;
    }

    /** For a value that no run could take. */
    public static Failure misuse(String message) {
        return new Failure(message, MISUSED);
    }

    public static Failure withStatus(String message, int status) {
        return new Failure(message, status);
    }

    /** Checks the value of an option. */
    public static void requireRange(String option, long value, long least, long most) {
        if (value < least || value > most) {
            throw misuse(option + " must be from " + least + " to " + most + ", not " + value);
        }
    }
}
