package io.jrxe.bench.rivals;

/** What a rival is asked to do. */
public enum Workload {
    SPINNING_PING_PONG(64, 1),
    BLOCKING_PING_PONG(64, 1),
    STREAM_64(64, 64),
    STREAM_64K(1 << 16, 16),
    STREAM_1M(1 << 20, 1);

    private final int size;
    private final int batch;

    Workload(int size, int batch) {
        this.size = size;
        this.batch = batch;
    }

    /** Bytes in a message. */
    public int size() {
        return size;
    }

    /** Messages handed over at a time. */
    int batch() {
        return batch;
    }

    public boolean isPingPong() {
        return this == SPINNING_PING_PONG || this == BLOCKING_PING_PONG;
    }
}
