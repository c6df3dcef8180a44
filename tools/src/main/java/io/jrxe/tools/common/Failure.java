package io.jrxe.tools.common;

/** Ends a command with one line that tells the user what went wrong. */
public final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public Failure(String message) {
        super(message);
    }

    public Failure(String message, Exception cause) {
        super(message + ": " + cause.getMessage(), cause);
    }

    /** Checks the value of an option. */
    public static void requireRange(String option, long value, long least, long most) {
        if (value < least || value > most) {
            throw new Failure(option + " must be from " + least + " to " + most + ", not " + value);
        }
    }
}
