package io.jrxe.tools.rstream;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** One line of the table. In each iteration the client sends so many transfers, and then the server does. */
record StreamTest(String name, int size, int transfers, int iterations) {
    static final String HEADING = "%-10s%-8s%-8s%-8s%-8s%8s %10s%13s"
            .formatted("name", "bytes", "xfers", "iters", "total", "time", "Gb/sec", "usec/xfer");

    private static final int KIB = 1 << 10;
    private static final int MIB = 1 << 20;

    /** The sizes of a run without -I, -C or a size. With {@code -S all}, powers of two and the halves between them. */
    static List<Integer> sizes(boolean all) {
        if (!all) {
            return List.of(64, 4 * KIB, 64 * KIB, MIB);
        }
        List<Integer> sizes = new ArrayList<>(List.of(64));
        for (int size = 128; size <= 4 * MIB; size *= 2) {
            sizes.addAll(List.of(size, size + size / 2));
        }
        return sizes;
    }

    static StreamTest latency(int size) {
        return new StreamTest(sizeText(size) + "_lat", size, 1, repeatsOf(size));
    }

    static StreamTest bandwidth(int size) {
        return new StreamTest(sizeText(size) + "_bw", size, repeatsOf(size), 1);
    }

    String report(long elapsedNs) {
        double micros = elapsedNs / 1e3;
        long messages = 2L * iterations * transfers;
        return String.format(
                Locale.ROOT,
                "%-10s%-8s%-8s%-8s%-8s%8.2fs%10.2f%11.2f",
                name,
                sizeText(size),
                countText(transfers),
                countText(iterations),
                sizeText(messages * size),
                micros / 1e6,
                8.0 * messages * size / elapsedNs,
                micros / messages);
    }

    private static int repeatsOf(int size) {
        return size < KIB ? 100_000 : size < 64 * KIB ? 10_000 : size < MIB ? 1000 : 100;
    }

    /** In powers of 1024, with a tenth below ten units. */
    private static String sizeText(long bytes) {
        int power = Math.min(3, (Long.SIZE - 1 - Long.numberOfLeadingZeros(bytes)) / 10);
        long tenths = (bytes * 10) >> (10 * power);
        return tenths / 10
                + (tenths < 100 && tenths % 10 != 0 ? "." + tenths % 10 : "")
                + List.of("", "k", "m", "g").get(power);
    }

    /** In powers of 1000, rounded down. */
    private static String countText(int count) {
        String digits = Integer.toString(count);
        int power = (digits.length() - 1) / 3;
        return digits.substring(0, digits.length() - 3 * power)
                + List.of("", "k", "m", "b").get(power);
    }
}
