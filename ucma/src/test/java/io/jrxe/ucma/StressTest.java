package io.jrxe.ucma;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.cma.CmEvent;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Runs {@link StressRound}s for {@code -Djrxe.stress.seconds}, from {@code -Djrxe.stress.seed} on. The seed fixes each
 * thread's choices, though not how the threads interleave.
 */
class StressTest {
    @Test
    @Timeout(value = 1, unit = TimeUnit.DAYS) // Each round has its own patience.
    void randomCommandsFromManyThreadsBreakNoRule() {
        long endNs = System.nanoTime()
                + Duration.ofSeconds(Long.getLong("jrxe.stress.seconds", 3)).toNanos();
        long first = Long.getLong("jrxe.stress.seed", 1);
        long seed = first;
        Map<CmEvent.Type, Long> events = new EnumMap<>(CmEvent.Type.class);
        do {
            try (LoopbackCm cm = new LoopbackCm(4, Duration.ofMillis(300))) {
                new StressRound(cm, seed).run(events);
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("-Djrxe.stress.seed=" + seed, e);
            }
            seed++;
        } while (System.nanoTime() - endNs < 0 || (seed - first < 20 && events.get(CmEvent.Type.DISCONNECTED) == 0));

        System.out.println("stress: seeds " + first + " to " + (seed - 1) + ", " + events);
        assertThat(events.get(CmEvent.Type.DISCONNECTED))
                .as("connections that ended")
                .isPositive();
    }
}
