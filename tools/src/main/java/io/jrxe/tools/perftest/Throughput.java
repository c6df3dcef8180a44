package io.jrxe.tools.perftest;

/**
 * One line of a bandwidth report.
 *
 * @param peak in the report's unit, as is the average
 * @param messageRate in millions a second
 */
record Throughput(long size, long iterations, double peak, double average, double messageRate) {
    static final Throughput NONE = new Throughput(0, 0, 0, 0, 0);

    static Throughput of(int size, Traffic.Tally tally, PerftestOptions options) {
        double unitsPerMessage = size / (options.report.gigabits ? 1e9 / Byte.SIZE : 1 << 20);
        double peak = options.report.noPeak || !options.sends() ? 0 : tally.peakPerSecond() * unitsPerMessage;
        return new Throughput(
                size, tally.messages(), peak, tally.perSecond() * unitsPerMessage, tally.perSecond() / 1e6);
    }

    /** Both directions together. */
    Throughput plus(Throughput other) {
        return new Throughput(
                size, iterations, peak + other.peak, average + other.average, messageRate + other.messageRate);
    }
}
