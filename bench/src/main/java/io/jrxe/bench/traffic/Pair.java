package io.jrxe.bench.traffic;

import io.jrxe.verbs.Rxe;
import java.util.List;

/**
 * Two hosts in this process that share no thread and no lock, with a connection between them.
 *
 * @param near the end that asks
 * @param far the end that answers
 */
public record Pair(Lane near, Lane far) implements AutoCloseable {
    /** Over real sockets, at 127.0.{@code subnet}.1 and .2. */
    public static Pair onLoopback(int subnet, long bytes) {
        return of(
                Lane.open(Rxe.create(), "127.0." + subnet + ".1", bytes),
                Lane.open(Rxe.create(), "127.0." + subnet + ".2", bytes));
    }

    public static Pair of(Lane near, Lane far) {
        Lane.join(near, far);
        return new Pair(near, far);
    }

    /** One more connection between the same two devices. */
    public Pair another(long bytes) {
        return of(new Lane(near.device(), bytes), new Lane(far.device(), bytes));
    }

    @Override
    public void close() {
        List.of(near, far).forEach(lane -> lane.device().rxe().close());
    }
}
