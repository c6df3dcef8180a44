package io.jrxe.bench.run;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** One end of a measurement. Each has a CPU to itself: the same one that {@code baselines/run} gives it. */
public enum Side {
    CLIENT("127.0.0.1"),
    SERVER("127.0.0.2");

    private final String address;

    Side(String address) {
        this.address = address;
    }

    public String address() {
        return address;
    }

    public Side other() {
        return this == CLIENT ? SERVER : CLIENT;
    }

    /** Starts a command with all its threads, a JVM's compilers included, on this side's CPU. */
    public Child start(List<String> command) {
        int[] cpus = parseCpuList(Machine.field("/proc/self/status", "Cpus_allowed_list"));
        if (cpus.length < 2) {
            throw new RunFailure("two CPUs are needed");
        }
        List<String> pinned = new ArrayList<>(List.of("taskset", "-c", Integer.toString(cpus[this == CLIENT ? 0 : 1])));
        pinned.addAll(command);
        return Child.start(pinned);
    }

    /** Expands a list such as {@code 0-1,4}. */
    static int[] parseCpuList(String list) {
        return Arrays.stream(list.split(","))
                .map(range -> range.split("-"))
                .flatMapToInt(ends ->
                        IntStream.rangeClosed(Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1])))
                .toArray();
    }
}
