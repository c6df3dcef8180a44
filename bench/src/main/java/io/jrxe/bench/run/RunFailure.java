package io.jrxe.bench.run;

/** A measurement that gave no figure. The message says why. */
public final class RunFailure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public RunFailure(String message) {
        super(message);
    }

    public RunFailure(String message, Throwable cause) {
        super(message + ": " + cause.getMessage(), cause);
    }
}
