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
    FIRST_REPLY("ms to the first reply"),
    WHOLE_COMMAND("ms from start to exit"),
    /** A flow's payload over its link's rate. */
    SHARE("of the link"),
    /** The same for a flow beside it. */
    OTHER_SHARE("of the link for the other flow"),
    /** Of the packets that came to a link's queue. */
    OVERFLOW("% overflowed");

    private final String unit;

    Metric(String unit) {
        this.unit = unit;
    }

    public String unit() {
        return unit;
    }
}
