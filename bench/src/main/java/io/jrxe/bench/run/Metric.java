package io.jrxe.bench.run;

/** What a run can report. Latencies are half a round trip; a GB is 10^9 bytes of payload. */
public enum Metric {
    TYPICAL("µs"),
    P99("µs"),
    P999("µs"),
    BANDWIDTH("GB/s"),
    RATE("M/s");

    private final String unit;

    Metric(String unit) {
        this.unit = unit;
    }

    public String unit() {
        return unit;
    }

    public boolean isLatency() {
        return this != BANDWIDTH && this != RATE;
    }
}
