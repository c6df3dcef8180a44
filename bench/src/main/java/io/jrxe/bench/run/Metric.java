package io.jrxe.bench.run;

/** What a run can report. Plain latencies are half a round trip; a GB is 10^9 bytes of payload. */
public enum Metric {
    TYPICAL("µs"),
    P99("µs"),
    P999("µs"),
    BANDWIDTH("GB/s"),
    RATE("M/s"),
    CALLS("calls/s"),
    /** The median of whole calls. */
    ROUND_TRIP("µs a round trip"),
    /** Of both JVMs together. */
    CPU("µs of CPU a call"),
    /** From before the client loads its library. */
    FIRST_REPLY("ms to the first reply");

    private final String unit;

    Metric(String unit) {
        this.unit = unit;
    }

    public String unit() {
        return unit;
    }

    public boolean isLatency() {
        return this != BANDWIDTH && this != RATE && this != CALLS;
    }
}
