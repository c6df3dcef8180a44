package io.jrxe.internal.transport.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class TimerHeapTest {
    private static final long MS = 1_000_000;

    private final TimerHeap timers = new TimerHeap();
    private final List<TimerHeap.Entry> expired = new ArrayList<>();
    private final TimerHeap.Entry rough = timer();
    private final TimerHeap.Entry exact = timer();

    @Test
    void aRoughTimerStretchesOnlyAShortSleep() {
        timers.setRoughly(rough, 20 * MS);

        assertThat(timers.wakeUpTime(0)).isEqualTo(20 * MS);
        assertThat(timers.wakeUpTime(19 * MS)).isEqualTo(24 * MS);
    }

    @Test
    void aPollStillExpiresARoughTimerOnTime() {
        timers.setRoughly(rough, 2 * MS);
        timers.expire(2 * MS);

        assertThat(expired).containsExactly(rough);
    }

    @Test
    void anExactTimerBehindARoughOneIsNotOverslept() {
        timers.setRoughly(rough, 2 * MS);
        timers.setNoLaterThan(exact, 3 * MS);
        assertThat(timers.wakeUpTime(0)).isEqualTo(2 * MS);

        timers.cancel(exact);
        assertThat(timers.wakeUpTime(0)).isEqualTo(5 * MS);
    }

    @Test
    void aTimerIsExactUntilItExpires() {
        timers.setNoLaterThan(exact, MS);
        timers.setNoLaterThan(exact, MS);
        timers.setRoughly(exact, 2 * MS);
        assertThat(timers.wakeUpTime(0)).isEqualTo(MS);

        timers.expire(MS);
        timers.setRoughly(exact, 3 * MS);
        assertThat(timers.wakeUpTime(MS)).isEqualTo(6 * MS);
    }

    private TimerHeap.Entry timer() {
        return new TimerHeap.Entry(thrown -> fail(thrown)) {

            @Override
            public void expire() {
                expired.add(this);
            }
        };
    }
}
