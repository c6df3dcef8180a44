package io.jrxe.bench.traffic;

import io.jrxe.verbs.Rxe;
import java.util.List;

/**
 * Two hosts in this process that share no thread and no lock, with a connection between them.
 *
 * @param near the end that asks
 * @param far the end that answers
 */
public record Pair(RcEnd near, RcEnd far) implements AutoCloseable {
    /** Over real sockets, at 127.0.0.1 and .2. */
    public static Pair onLoopback(long bytes) {
        return of(RcEnd.open(Rxe.create(), "127.0.0.1", bytes), RcEnd.open(Rxe.create(), "127.0.0.2", bytes));
    }

    public static Pair of(RcEnd near, RcEnd far) {
        RcEnd.join(near, far);
        return new Pair(near, far);
    }

    @Override
    public void close() {
        List.of(near, far).forEach(end -> end.device().rxe().close());
    }
}
