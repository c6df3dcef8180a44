package io.jrxe.ucma.stress;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/**
 * What callbacks do. They have a connection of their own: behind a SEND that waits for the peer's receiver, which is in
 * such a callback too, they would deadlock by their own fault.
 */
record Errands(Round round, Side side, Counter counter) {
    CompletableFuture<Void> post() {
        counter.mayRise();
        return side.endpoint().fetchAndAddAsync(counter.remote, 1).handle((value, failure) -> {
            if (failure == null) {
                counter.roseFrom(value);
            } else {
                round.excuse(side, failure);
            }
            return null;
        });
    }

    void block(int how) {
        switch (how % 3) {
            case 0 -> post().join();
            case 1 -> LockSupport.parkNanos(1_500_000); // on something that the pool cannot see
            default -> {
                try {
                    counter.mayRise();
                    counter.roseFrom(side.endpoint().fetchAndAdd(counter.remote, 1, Round.PATIENCE));
                } catch (InterruptedException | RuntimeException e) {
                    round.excuse(side, e);
                }
            }
        }
    }
}
