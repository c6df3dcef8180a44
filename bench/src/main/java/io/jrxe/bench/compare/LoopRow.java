package io.jrxe.bench.compare;

import static java.util.Objects.requireNonNullElse;

import io.jrxe.bench.calls.Library;
import io.jrxe.bench.calls.Load;
import io.jrxe.bench.calls.Loops;
import io.jrxe.bench.calls.Shape;
import io.jrxe.bench.run.Child;
import io.jrxe.bench.run.Metric;
import io.jrxe.bench.run.Series;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The channel on an event loop for each processor, against itself on one loop or against Netty's TCP on as many. */
record LoopRow(String name, int bytes, Library rival, int rivalLoops) {
    private static final int LOOPS = Runtime.getRuntime().availableProcessors();
    private static final int WARM_UP_SECONDS = 12;
    private static final int SECONDS = 3;

    static List<LoopRow> all() {
        return List.of(
                new LoopRow("scaling-64", 64, Library.CHANNEL, 1),
                new LoopRow("scaling-16k", 16 << 10, Library.CHANNEL, 1),
                new LoopRow("loops-64", 64, Library.NETTY, LOOPS),
                new LoopRow("loops-16k", 16 << 10, Library.NETTY, LOOPS));
    }

    Duel toDuel(@Nullable Double warmUpSeconds, @Nullable Integer seconds) {
        long warmUpMs = Math.round(requireNonNullElse(warmUpSeconds, (double) WARM_UP_SECONDS) * 1000);
        long measuredMs = requireNonNullElse(seconds, SECONDS) * 1000L;
        return new Duel(
                name,
                series(Library.CHANNEL, LOOPS, warmUpMs, measuredMs),
                rival.title() + ", " + rivalLoops + " of " + LOOPS + " loops",
                series(rival, rivalLoops, warmUpMs, measuredMs),
                List.of(Metric.CALLS));
    }

    private Series series(Library library, int loops, long warmUpMs, long measuredMs) {
        Load load = new Load(Shape.PIPELINE, loops, bytes);
        return new Series(name + ", " + library.title() + " on " + loops, () -> {
            try (Child jvm = CallTrial.start(Setting.IDLE_HOST, Loops.class, library, load, warmUpMs, measuredMs)) {
                return Map.of(Metric.CALLS, Double.valueOf(jvm.await(Metric.CALLS.name())));
            }
        });
    }
}
