package io.jrxe.bench.calls;

/** What a call is, and who makes it. Unless said otherwise, each connection has a platform thread at each end. */
public enum Shape {
    /** A blocking send, and a blocking receive of the same bytes. */
    ECHO,
    /** Echoes whose send does not wait, {@link Load#inFlight} at a time. */
    PIPELINE,
    /** The server's bytes into the client's buffer. */
    FETCH,
    /** Echoes driven at both ends by the callbacks of futures. A transport that has none makes blocking echoes. */
    CALLBACKS,
    /** Echoes with virtual threads at both ends. */
    VIRTUAL_THREADS,
    /** Echoes with a millisecond's sleep before each. */
    PACED;

    public boolean isSupported() {
        return this != VIRTUAL_THREADS || Runtime.version().feature() >= 21;
    }
}
