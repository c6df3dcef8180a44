package io.jrxe.transport;

import static io.jrxe.testing.Side.ip;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.sim.SimulatedNetwork;
import io.jrxe.testing.Log;
import io.jrxe.testing.QpSetup;
import io.jrxe.testing.Side;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.QpType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Random work in both directions of several connections, on a network that does its worst, against {@link ModelledFlow}.
 * Beside them run connections whose memory fails: {@link FaultyFlow}.
 * {@code -Djrxe.seeds=N} sets how many seeds run, and {@code -Djrxe.seed=N} the first.
 */
class MixedWorkTest {
    private static final Duration GIVE_UP = Duration.ofMinutes(2);

    private int memoryFaults;
    private final Map<Counter, Long> totals = new EnumMap<>(Counter.class);

    @Test
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    void everyRequestTakesEffectOnceAndInOrder() {
        long first = Long.getLong("jrxe.seed", 0);
        long count = Long.getLong("jrxe.seeds", 2000);
        for (long seed = first; seed < first + count; seed++) {
            try {
                simulate(seed, network -> {});
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError("repeat this with -Djrxe.seed=" + seed + " -Djrxe.seeds=1", e);
            }
        }
        System.out.println(count + " seeds from " + first + ": " + memoryFaults + " memory faults, " + totals);
        if (count >= 1000) {
            assertThat(memoryFaults).isPositive();
            assertThat(totals)
                    .as("the faults were felt")
                    .containsKeys(
                            Counter.DUPLICATE_REQUEST,
                            Counter.RCVD_SEQ_ERR,
                            Counter.RCVD_RNR_ERR,
                            Counter.ACK_TIMEOUTS,
                            Counter.PROBES,
                            Counter.KEPT_OUT_OF_ORDER,
                            Counter.SELECTIVE_RESENDS,
                            Counter.DROP_BAD_ICRC);
        }
    }

    @Test
    void aSeedRepeatsPacketForPacket() {
        assertThat(trace(7)).isNotEmpty().isEqualTo(trace(7)).isNotEqualTo(trace(8));
    }

    private List<String> trace(long seed) {
        List<String> packets = new ArrayList<>();
        simulate(seed, network -> network.observe(packet -> packets.add(network.now() + " " + packet)));
        return packets;
    }

    private void simulate(long seed, Consumer<SimulatedNetwork> prepare) {
        SplittableRandom random = new SplittableRandom(seed);
        try (Log log = new Log();
                SimulatedNetwork network = SimulatedNetwork.create(seed)) {
            prepare.accept(network);
            // Without probes, heavy loss would rightly use up the retries now and then.
            boolean probes = random.nextInt(4) > 0;
            network.loss(sometimes(random, probes ? 0.1 : 0.02))
                    .corruption(sometimes(random, 0.01))
                    .duplication(sometimes(random, 0.2))
                    .reordering(sometimes(random, 0.2))
                    .latency(Duration.ofNanos(random.nextLong(1_000, 300_000)))
                    .jitter(Duration.ofNanos((long) sometimes(random, 300_000)));
            if (random.nextInt(4) == 0) {
                network.rate(100_000_000L << random.nextInt(8)).queue(32 << random.nextInt(10, 16));
            }
            for (int late = random.nextInt(4); late > 0; late--) {
                network.delayOnce(packet -> random.nextInt(50) == 0, Duration.ofNanos(1L << random.nextInt(16, 26)));
            }
            List<Device> devices = Stream.of("10.0.0.1", "10.0.0.2", "10.0.0.3")
                    .limit(random.nextInt(2, 4))
                    .map(address -> network.newHost(address).openDevice(ip(address), options(random, probes)))
                    .toList();
            List<ModelledFlow> flows = new ArrayList<>();
            for (int connections = random.nextInt(1, 5); connections > 0; connections--) {
                flows.addAll(connect(devices.get(0), devices.get(random.nextInt(devices.size())), random));
            }
            List<FaultyFlow> faulty = new ArrayList<>();
            for (int connections = random.nextInt(3); connections > 0; connections--) {
                Side a = side(devices.get(random.nextInt(devices.size())));
                Side b = side(devices.get(random.nextInt(devices.size())));
                Side.connect(a, b, terms(random));
                faulty.add(new FaultyFlow(a, b, random.split()));
            }

            work(network, flows, faulty, random);

            network.runUntilQuiet();
            flows.forEach(ModelledFlow::checkEnd);
            faulty.forEach(flow -> memoryFaults += flow.checkEnd() ? 1 : 0);
            assertThat(log.lines).allMatch(line -> line.contains("drop_bad_icrc") || line.contains("drop_malformed"));
            devices.forEach(this::addCounters);
        }
    }

    private static void work(
            SimulatedNetwork network, List<ModelledFlow> flows, List<FaultyFlow> faulty, SplittableRandom random) {
        for (int round = 0; !flows.stream().allMatch(ModelledFlow::isDone); round++) {
            if (network.now().compareTo(GIVE_UP) > 0) {
                throw new AssertionError("the work never ended: " + flows);
            }
            flows.stream().filter(flow -> random.nextBoolean()).forEach(ModelledFlow::step);
            faulty.stream().filter(flow -> random.nextBoolean()).forEach(FaultyFlow::step);
            network.run(Duration.ofNanos(1L << random.nextInt(8, Math.min(18 + round / 16, 26))));
        }
    }

    private static QpSetup terms(SplittableRandom random) {
        QpSetup setup = new QpSetup();
        setup.mtu = Mtu.ofCode(random.nextInt(1, 6));
        setup.psn = random.nextBoolean() ? 0xFFFFFF - random.nextInt(60) : random.nextInt(1 << 24);
        setup.timeout = random.nextInt(13, 17);
        setup.rnrTimer = random.nextInt(8, 18);
        setup.reads = random.nextInt(1, 7);
        return setup;
    }

    private static List<ModelledFlow> connect(Device one, Device other, SplittableRandom random) {
        QpSetup setup = terms(random);
        Side a = side(one);
        Side b = side(other);
        Side.connect(a, b, setup);
        return List.of(new ModelledFlow(a, b, setup, random.split()), new ModelledFlow(b, a, setup, random.split()));
    }

    private static Side side(Device device) {
        return new Side(
                device.createProtectionDomain(),
                device.createCompletionQueue(256),
                QpType.RC,
                builder -> builder.receiveCompletionQueue(device.createCompletionQueue(256)));
    }

    private static DeviceOptions options(SplittableRandom random, boolean probes) {
        return DeviceOptions.builder()
                .probes(probes)
                .gso(random.nextInt(4) > 0)
                .selectiveRecovery(random.nextInt(8) > 0)
                .splitReads(random.nextInt(4) > 0)
                .window(random.nextInt(4) > 0 ? 0 : 1 << random.nextInt(8, 18))
                .socketBuffer(16 << random.nextInt(10, 19))
                .build();
    }

    private static double sometimes(SplittableRandom random, double most) {
        return random.nextInt(4) == 0 ? 0 : random.nextDouble(most);
    }

    private void addCounters(Device device) {
        Stream.of(Counter.values())
                .filter(counter -> device.counter(counter) > 0)
                .forEach(counter -> totals.merge(counter, device.counter(counter), Long::sum));
    }
}
