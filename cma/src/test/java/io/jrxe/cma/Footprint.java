package io.jrxe.cma;

import java.io.File;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import javax.management.JMException;
import javax.management.ObjectName;

/** What a JVM with a connection manager holds. Threads leave out those of bounded pools, which end when idle. */
record Footprint(
        long ids, long queuePairs, long timers, long threads, long descriptors, long directBytes, long heapBytes) {
    static Footprint of(ConnectionManager manager, long queuePairs) {
        long heapBytes = liveHeapBytes();
        return new Footprint(
                manager.counter(CmCounter.OPEN_IDS),
                queuePairs,
                manager.counter(CmCounter.TIMERS),
                Thread.getAllStackTraces().keySet().stream()
                        .filter(thread -> thread.getName().matches("jrxe-(?!cm-|netdev-|timer-).*"))
                        .count(),
                lastingDescriptors(),
                ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                        .mapToLong(BufferPoolMXBean::getMemoryUsed)
                        .sum(),
                heapBytes);
    }

    /** The least of many counts, since the JVM and the link monitor open files for a moment now and then. */
    private static long lastingDescriptors() {
        long least = Long.MAX_VALUE;
        for (int i = 0; i < 50; i++) {
            String[] open = new File("/dev/fd").list();
            least = Math.min(least, open == null ? 0 : open.length);
            LockSupport.parkNanos(1_000_000);
        }
        return least;
    }

    /** The total of a class histogram, less the arrays with which a collector fills gaps that it leaves. */
    private static long liveHeapBytes() {
        try {
            Object histogram = ManagementFactory.getPlatformMBeanServer()
                    .invoke(
                            new ObjectName("com.sun.management:type=DiagnosticCommand"),
                            "gcClassHistogram",
                            new Object[] {new String[0]},
                            new String[] {String[].class.getName()});
            return histogram
                    .toString()
                    .lines()
                    .map(line -> line.strip().split(" +", -1))
                    .filter(row -> row[0].endsWith(":") && !row[3].equals("[I") && !row[3].contains("Filler"))
                    .mapToLong(row -> Long.parseLong(row[2]))
                    .sum();
        } catch (JMException e) {
            throw new AssertionError(e);
        }
    }

    static Footprint parse(String printed) {
        long[] v = Arrays.stream(printed.split("\\D+"))
                .skip(1)
                .mapToLong(Long::parseLong)
                .toArray();
        return new Footprint(v[0], v[1], v[2], v[3], v[4], v[5], v[6]);
    }
}
