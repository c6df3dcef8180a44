package io.jrxe.transport;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.WorkOpcode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Congestion control and recovery together, in virtual time. {@code -Djrxe.links=N} sets how many links the sweep tries. */
class BottleneckTest {
    private static final Bottleneck.Shape PLAIN = new Bottleneck.Shape(400, 2, 512, 0, 0, Mtu.MTU_4096);

    @ParameterizedTest
    @CsvSource({
        "400, 2, 512, 0, 0",
        "400, 2, 512, 0.01, 0",
        "400, 20, 1024, 0.001, 0",
        "400, 10, 512, 0, 0.01",
        "400, 80, 4096, 0, 0",
        "300, 4, 48, 0, 0"
    })
    void theLinkStaysFull(int mbit, double rttMs, int queueKb, double loss, double reordering) {
        for (WorkOpcode work : List.of(WorkOpcode.SEND, WorkOpcode.WRITE, WorkOpcode.READ)) {
            Outcome outcome =
                    alone(1, new Bottleneck.Shape(mbit, rttMs, queueKb, loss, reordering, Mtu.MTU_4096), work);
            assertThat(outcome.share).as("%s", outcome).isGreaterThan(0.85);
            assertThat(outcome.sentPerByte).as("%s", outcome).isLessThan(1.06);
        }
    }

    @Test
    @Timeout(value = 1, unit = TimeUnit.HOURS)
    void noLinkIsACliff() {
        List<Outcome> outcomes = new ArrayList<>();
        long first = Long.getLong("jrxe.seed", 0);
        for (long seed = first; seed < first + Long.getLong("jrxe.links", 40); seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            Bottleneck.Shape shape = new Bottleneck.Shape(
                    (int) between(random, 10, 1000),
                    Math.round(between(random, 0.1, 100) * 10) / 10.0,
                    (int) between(random, 32, 8192),
                    random.nextBoolean() ? 0 : between(random, 0.0001, 0.03),
                    random.nextBoolean() ? 0 : between(random, 0.001, 0.05),
                    Mtu.ofCode(random.nextInt(3, 6)));
            outcomes.add(alone(seed, shape, random.nextBoolean() ? WorkOpcode.WRITE : WorkOpcode.READ));
        }
        outcomes.sort(Comparator.comparingDouble(Outcome::share));
        System.out.println("median " + outcomes.get(outcomes.size() / 2).share + ", the worst:");
        outcomes.stream().limit(3).forEach(System.out::println);
        assertThat(outcomes.stream().filter(it -> it.share < 0.5 || it.sentPerByte > 1.2))
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"WRITE, 2, 512", "WRITE, 4, 48", "WRITE, 20, 1024", "READ, 2, 512"})
    void twoSendersShareEvenly(WorkOpcode work, double rttMs, int queueKb) {
        try (Bottleneck link = new Bottleneck(1, new Bottleneck.Shape(400, rttMs, queueKb, 0, 0, Mtu.MTU_4096))) {
            link.start(work);
            link.run(ofSeconds(1));
            link.start(work);
            link.run(ofSeconds(5));
            link.run(ofSeconds(5));
            assertThat(link.flows).allSatisfy(flow -> assertThat(flow.share).isBetween(0.38, 0.6));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"WRITE", "READ"})
    void theSenderFollowsAChangeOfRate(WorkOpcode work) {
        try (Bottleneck link = new Bottleneck(1, PLAIN)) {
            Bottleneck.Flow flow = link.start(work);
            link.run(ofMillis(500));
            for (int mbit : new int[] {200, 100, 800}) {
                link.setRate(mbit);
                link.run(ofMillis(200));
                assertThat(link.run(ofMillis(500))).isLessThan(1.05);
                assertThat(flow.share).isGreaterThan(0.9);
            }
        }
    }

    @Test
    void theSenderFindsOutThatItsRouteHasBecomeLonger() {
        try (Bottleneck link = new Bottleneck(1, new Bottleneck.Shape(100, 20, 512, 0.01, 0, Mtu.MTU_4096))) {
            Bottleneck.Flow flow = link.start(WorkOpcode.WRITE);
            link.network.latency(ofMillis(1));
            link.run(ofSeconds(1));
            link.network.latency(ofMillis(15));
            link.run(ofSeconds(12));
            link.run(ofSeconds(3));
            assertThat(flow.share).isGreaterThan(0.8);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"WRITE", "READ"})
    void goBackNToo(WorkOpcode work) {
        for (Bottleneck.Shape shape : List.of(PLAIN, new Bottleneck.Shape(300, 4, 48, 0, 0, Mtu.MTU_4096))) {
            try (Bottleneck link = new Bottleneck(1, shape)) {
                link.options.selectiveRecovery(false);
                link.network.observe(packet -> assertThat(packet.opcode()).isLessThan(0xC0));
                Bottleneck.Flow flow = link.start(work);
                link.run(ofMillis(500));
                link.run(ofSeconds(1));
                assertThat(flow.share).isGreaterThan(0.6);
            }
        }
    }

    private record Outcome(double share, double sentPerByte, WorkOpcode work, Bottleneck.Shape shape, long seed) {}

    private static Outcome alone(long seed, Bottleneck.Shape shape, WorkOpcode work) {
        try (Bottleneck link = new Bottleneck(seed, shape)) {
            Bottleneck.Flow flow = link.start(work);
            Duration time = ofMillis((long) Math.max(50 * shape.rttMs(), 100_000.0 / shape.mbit()));
            link.run(time);
            double sentPerByte = link.run(time);
            return new Outcome(flow.share, sentPerByte, work, shape, seed);
        }
    }

    /** Evenly spread on a logarithmic scale. */
    private static double between(SplittableRandom random, double low, double high) {
        return low * Math.pow(high / low, random.nextDouble());
    }
}
