package io.jrxe.bench.compare;

import static java.util.Objects.requireNonNullElse;

import io.jrxe.bench.calls.Library;
import io.jrxe.bench.calls.Load;
import io.jrxe.bench.calls.Shape;
import io.jrxe.bench.run.Metric;
import io.jrxe.bench.run.Series;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Describes a {@link Duel}. Unless told otherwise it compares Endpoint's calls a second with JDK sockets', on an idle host. */
final class CallRow {
    private final String name;
    private final Load load;
    private Setting setting = Setting.IDLE_HOST;
    private List<Metric> metrics = List.of(Metric.CALLS);
    private double warmUpSeconds = 5;
    private int seconds = 2;
    private boolean cold;
    private Library ours = Library.ENDPOINT;
    private Library rival = Library.SOCKETS;

    CallRow(String name, Shape shape, int callers, int bytes) {
        this.name = name;
        load = new Load(shape, callers, bytes);
    }

    String name() {
        return name;
    }

    boolean isSupported() {
        return load.shape().isSupported();
    }

    CallRow in(Setting setting) {
        this.setting = setting;
        return this;
    }

    CallRow onChannel() {
        ours = Library.CHANNEL;
        rival = Library.NETTY;
        return this;
    }

    CallRow showing(Metric... metrics) {
        this.metrics = List.of(metrics);
        return this;
    }

    /** Replaces the times that are given. A cold row keeps its own, since they are what it is about. */
    CallRow lasting(@Nullable Number warmUpSeconds, @Nullable Integer seconds) {
        if (!cold) {
            this.warmUpSeconds =
                    requireNonNullElse(warmUpSeconds, this.warmUpSeconds).doubleValue();
            this.seconds = requireNonNullElse(seconds, this.seconds);
        }
        return this;
    }

    /** Measures one early second, against Netty, which has as much to load and compile. */
    CallRow cold(int secondsBefore) {
        lasting(secondsBefore, 1);
        cold = true;
        rival = Library.NETTY;
        return this;
    }

    Duel toDuel() {
        return new Duel(name, series(ours), rival.title(), series(rival), metrics);
    }

    private Series series(Library library) {
        return new Series(name + ", " + library.title(), new CallTrial(library, load, setting, warmUpSeconds, seconds));
    }
}
