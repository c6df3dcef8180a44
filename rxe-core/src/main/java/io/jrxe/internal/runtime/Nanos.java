package io.jrxe.internal.runtime;

import java.time.Duration;

/** Timeouts in nanoseconds. */
public final class Nanos {
    /** About 146 years: as good as for ever, and still safe to add to a clock reading. */
    public static final long FOREVER = Long.MAX_VALUE / 2;

    private static final Duration LONGEST = Duration.ofNanos(FOREVER);

    private Nanos() {}

    /** Converts a caller's timeout, of any size or sign, without overflow. */
    public static long of(Duration timeout) {
        if (timeout.isNegative()) {
            return 0;
        }
        return timeout.compareTo(LONGEST) < 0 ? timeout.toNanos() : FOREVER;
    }

    /** Of two clock readings. */
    public static long earlier(long aNs, long bNs) {
        return aNs - bNs < 0 ? aNs : bNs;
    }

    /** Of two clock readings. */
    public static long later(long aNs, long bNs) {
        return aNs - bNs < 0 ? bNs : aNs;
    }

    /** InfiniBand's five-bit times: code t means 4.096 microseconds times 2 to the power t. */
    public static long ofTimeCode(int code) {
        return 4096L << code;
    }
}
