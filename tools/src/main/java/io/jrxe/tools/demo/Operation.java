package io.jrxe.tools.demo;

import java.util.Locale;

/** What the demo times. */
enum Operation {
    SEND("64 B, one way"),
    WRITE("1 MiB"),
    READ("1 MiB");

    private final String detail;

    Operation(String detail) {
        this.detail = detail;
    }

    String detail() {
        return detail;
    }

    /** The latency or the bandwidth of calls that take so long. */
    String figure(long callNs) {
        return this == SEND
                ? String.format(Locale.ROOT, "%.1f us", callNs / 2e3)
                : String.format(Locale.ROOT, "%.1f Gb/s", (double) Link.REGION_BYTES * Byte.SIZE / callNs);
    }
}
