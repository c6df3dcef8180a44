package io.jrxe.bench.run;

import java.math.BigDecimal;

/** The limit that a figure must keep to. */
public record Bound(boolean upper, double limit) {
    public static Bound atMost(double limit) {
        return new Bound(true, limit);
    }

    public static Bound atLeast(double limit) {
        return new Bound(false, limit);
    }

    /** The limit that lets a figure be worse than this one by this part of it. */
    public Bound withMargin(double part) {
        BigDecimal factor = BigDecimal.ONE.add(BigDecimal.valueOf(upper ? part : -part));
        return new Bound(upper, BigDecimal.valueOf(limit).multiply(factor).doubleValue());
    }

    /** Judges the median. One failed run spoils the sample, since leaving it out would flatter the rest. */
    public boolean isMetBy(Sample sample) {
        return sample.failures() == 0 && (upper ? sample.median() <= limit : sample.median() >= limit);
    }

    @Override
    public String toString() {
        return (upper ? "≤ " : "≥ ")
                + BigDecimal.valueOf(limit).stripTrailingZeros().toPlainString();
    }
}
