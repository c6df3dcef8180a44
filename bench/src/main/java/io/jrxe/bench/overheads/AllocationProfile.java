package io.jrxe.bench.overheads;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.stream.Collectors;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedStackTrace;
import jdk.jfr.consumer.RecordingFile;

/**
 * Counts every object that any thread allocates, by site. A site is the innermost method of jrxe or Netty on the stack,
 * so each answers for what it has the JDK allocate.
 */
final class AllocationProfile implements AutoCloseable {
    /** Without thread-local buffers, G1 shows the flight recorder every allocation. */
    static final List<String> JVM_OPTIONS = List.of("-XX:-UseSerialGC", "-XX:+UseG1GC", "-XX:-UseTLAB");

    static final String JRXE = "io.jrxe.";
    static final String NETTY = "io.netty.";

    private static final String HARNESS = "io.jrxe.bench.";
    private static final int SITES_SHOWN = 4;

    private final Recording recording = new Recording();
    private final Map<String, LongSummaryStatistics> sites = new HashMap<>();

    /** Starting the recorder throws compiled code away, so make a profile before the warm-up. */
    AllocationProfile() {
        recording.start();
    }

    void begin() {
        recording.enable("jdk.ObjectAllocationOutsideTLAB").withStackTrace();
    }

    void end() throws IOException {
        recording.stop();
        Path file = Files.createTempFile("census", ".jfr");
        try {
            recording.dump(file);
            RecordingFile.readAllEvents(file).forEach(this::count);
        } finally {
            Files.delete(file);
        }
        // The calls on the recorder allocate, so a profile without them has been blind.
        if (!sites.keySet().removeIf(site -> site.startsWith(HARNESS))) {
            throw new IllegalStateException("the flight recorder saw no allocation at all");
        }
    }

    /** The sizes of the objects that {@link #JRXE} or {@link #NETTY} allocated. */
    LongSummaryStatistics of(String owner) {
        LongSummaryStatistics all = new LongSummaryStatistics();
        sites.forEach((site, sizes) -> {
            if (site.startsWith(owner)) {
                all.combine(sizes);
            }
        });
        return all;
    }

    @Override
    public void close() {
        recording.close();
    }

    /** The busiest sites. */
    @Override
    public String toString() {
        return sites.entrySet().stream()
                .sorted(Comparator.comparingLong(site -> -site.getValue().getCount()))
                .limit(SITES_SHOWN)
                .map(site -> site.getKey() + " " + site.getValue().getCount())
                .collect(Collectors.joining(", "));
    }

    private void count(RecordedEvent event) {
        RecordedStackTrace stack = event.getStackTrace();
        if (stack == null) {
            return;
        }
        stack.getFrames().stream()
                .map(frame -> frame.getMethod().getType().getName() + "."
                        + frame.getMethod().getName())
                .filter(method -> method.startsWith(JRXE) || method.startsWith(NETTY))
                .findFirst()
                .ifPresent(site -> sites.computeIfAbsent(site, unused -> new LongSummaryStatistics())
                        .accept(event.getLong("allocationSize")));
    }
}
