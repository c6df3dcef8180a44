package io.jrxe.bench.compare;

import io.jrxe.bench.run.Child;
import io.jrxe.bench.run.Side;
import java.util.List;
import java.util.stream.Stream;

/** What a pair of JVMs has of the machine. */
enum Setting {
    IDLE_HOST,
    TWO_BUSY_PROCESSES,
    ONE_PROCESSOR;

    /** It ends with its parent, even one that was killed. */
    private static final List<String> BUSY_PROCESS = List.of("sh", "-c", "while kill -0 $PPID; do :; done");

    /** Starts the other processes, for the caller to close. */
    List<Child> startNeighbours() {
        return Stream.generate(() -> Child.start(BUSY_PROCESS))
                .limit(this == TWO_BUSY_PROCESSES ? 2 : 0)
                .toList();
    }

    Child start(List<String> jvm) {
        return this == ONE_PROCESSOR ? Side.CLIENT.start(jvm) : Child.start(jvm);
    }
}
