package io.jrxe.internal.cm;

/** InfiniBand's five-bit times: code t means 4.096 microseconds times 2 to the power t. */
final class TimeCode {
    private TimeCode() {}

    static long toNanos(int code) {
        return 4096L << code;
    }
}
