package io.jrxe.ucma;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.ucma.stress.Round;
import io.jrxe.ucma.stress.Totals;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Runs {@link Round}s for {@code -Djrxe.stress.seconds}, from {@code -Djrxe.stress.seed} on. The seed fixes a round's
 * shape and each thread's dice, though not how the threads interleave.
 */
class EndpointStressTest {
    @Test
    @Timeout(value = 1, unit = TimeUnit.DAYS) // Each round has its own patience.
    void manyThreadsThatMixAllCallsLoseNoByteAndNoWakeUp() throws InterruptedException {
        long endNs = System.nanoTime()
                + Duration.ofSeconds(Long.getLong("jrxe.stress.seconds", 3)).toNanos();
        long first = Long.getLong("jrxe.stress.seed", 1);
        long seed = first;
        Totals totals = new Totals();
        do {
            try {
                new Round(seed, totals).run();
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("-Djrxe.stress.seed=" + seed, e);
            }
            seed++;
        } while (System.nanoTime() - endNs < 0 || (seed - first < 20 && totals.of("messages") == 0));

        System.out.println("endpoint stress: seeds " + first + " to " + (seed - 1) + ", " + totals);
        assertThat(totals.of("messages")).isPositive();
    }
}
