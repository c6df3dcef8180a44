package io.jrxe.tools.common;

/** Ends a command with one line that tells the user what went wrong. */
public final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final boolean misuse;

    public Failure(String message) {
        this(message, false);
    }

    private Failure(String message, boolean misuse) {
        super(message);
        this.misuse = misuse;
    }

    public Failure(String message, Exception cause) {
        super(message + ": " + cause.getMessage(), cause);
        misuse = false;
    }

    /** For a value that no run could take. */
    public static Failure misuse(String message) {
        return new Failure(message, true);
    }

    public boolean isMisuse() {
        return misuse;
    }

    /** Checks the value of an option. */
    public static void requireRange(String option, long value, long least, long most) {
        if (value < least || value > most) {
            throw misuse(option + " must be from " + least + " to " + most + ", not " + value);
        }
    }
}
