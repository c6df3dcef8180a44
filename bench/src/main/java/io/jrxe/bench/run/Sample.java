package io.jrxe.bench.run;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Repeated measurements of one figure, in the order taken. A failed run stays in it, as NaN. */
public final class Sample {
    private final List<Double> values = new ArrayList<>();

    public static Sample of(double... values) {
        Sample sample = new Sample();
        for (double value : values) {
            sample.add(value);
        }
        return sample;
    }

    public void add(double value) {
        values.add(value);
    }

    public long failures() {
        return values.stream().filter(value -> value.isNaN()).count();
    }

    /** The median of the runs that gave a figure; NaN if none did. */
    public double median() {
        double[] sorted = sorted();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }

    public double min() {
        return sorted()[0];
    }

    public double max() {
        double[] sorted = sorted();
        return sorted[sorted.length - 1];
    }

    /** Each value over the one measured beside it, so that a drift of the machine cancels. */
    public Sample over(Sample baseline) {
        if (baseline.values.size() != values.size()) {
            throw new IllegalArgumentException(values.size() + " runs cannot pair with " + baseline.values.size());
        }
        Sample ratios = new Sample();
        for (int i = 0; i < values.size(); i++) {
            ratios.add(values.get(i) / baseline.values.get(i));
        }
        return ratios;
    }

    /** Every value, in the order taken. */
    public String list() {
        return values.stream().map(Sample::format).collect(Collectors.joining(" "));
    }

    /** The median, the range if there is one, and any failures: {@code 4.50 (4.31–5.02)}. */
    @Override
    public String toString() {
        long failures = failures();
        if (failures == values.size()) {
            return "failed";
        }
        String range = values.size() == 1 ? "" : " (" + format(min()) + "–" + format(max()) + ")";
        return format(median()) + range + (failures == 0 ? "" : ", " + failures + " failed");
    }

    /** Three significant digits, but every digit before the point. */
    public static String format(double value) {
        if (!Double.isFinite(value)) {
            return "failed";
        }
        if (value == 0 || Math.abs(value) >= 100) {
            return Long.toString(Math.round(value));
        }
        BigDecimal rounded = BigDecimal.valueOf(value).round(new MathContext(3));
        return rounded.setScale(rounded.scale() + 3 - rounded.precision()).toPlainString();
    }

    private double[] sorted() {
        double[] sorted = values.stream()
                .mapToDouble(Double::doubleValue)
                .filter(value -> !Double.isNaN(value))
                .sorted()
                .toArray();
        return sorted.length == 0 ? new double[] {Double.NaN} : sorted;
    }
}
