package io.jrxe.bench.jmh;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.jrxe.internal.Internals;
import io.jrxe.internal.device.Environment;
import io.jrxe.internal.spi.Link;
import io.jrxe.verbs.Rxe;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** The settings that every benchmark inherits. A shared machine is noisy, so there are many short samples. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(NANOSECONDS)
@Warmup(iterations = 4, time = 500, timeUnit = MILLISECONDS)
@Measurement(iterations = 20, time = 100, timeUnit = MILLISECONDS)
@Fork(value = 2, jvmArgsAppend = "--enable-native-access=ALL-UNNAMED")
public abstract class Microbenchmark {
    protected Microbenchmark() {}

    /** Fails a benchmark whose code has not done what its name says. */
    static void require(boolean condition, String what) {
        if (!condition) {
            throw new IllegalStateException("expected " + what);
        }
    }

    /** A stack whose devices have these links in place of sockets. */
    static Rxe inMemory(Rxe.Builder builder, Link.Factory links) {
        Environment system = Environment.system();
        return Internals.RUN_IN
                .of(builder)
                .apply(new Environment(system.scheduler(), system.random(), system.host(), links))
                .build();
    }
}
