package io.jrxe.ucma;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.sim.SimulatedNetwork;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.RemoteRegion;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Many hosts send to one at once, through a switch's drop-tail port, with default options. {@code -Djrxe.crowds=N} sets how
 * many crowds the sweep tries.
 */
class CrowdTest {
    private static final int MIN_BYTES = 512 << 10;
    private static final int MTU = 4096;

    @ParameterizedTest
    @CsvSource({"200, 100, 200, 256, false", "200, 100, 200, 256, true", "1000, 1000, 200, 256, false"})
    @Tag("long")
    void aCrowdLosesNoConnectionAndWastesLittle(int senders, int mbit, int rttUs, int queueKib, boolean pull)
            throws InterruptedException {
        assertThat(run(new Crowd(1, senders, mbit, rttUs, queueKib, pull))).matches(Outcome::isGood);
    }

    @Test
    @Timeout(value = 1, unit = TimeUnit.HOURS)
    @Tag("long")
    void soItIsOnAnyLink() throws InterruptedException {
        List<Outcome> outcomes = new ArrayList<>();
        long first = Long.getLong("jrxe.seed", 0);
        for (long seed = first; seed < first + Long.getLong("jrxe.crowds", 6); seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            outcomes.add(run(new Crowd(
                    seed,
                    between(random, 20, 1000),
                    between(random, 100, 10_000),
                    between(random, 50, 5000),
                    between(random, 64, 4096),
                    random.nextInt(4) == 0)));
        }
        assertThat(outcomes).allMatch(Outcome::isGood);
    }

    /** With {@code pull}, the one host READs from all the others. */
    private record Crowd(long seed, int senders, int mbit, int rttUs, int queueKib, boolean pull) {
        /** Together they need the link for half a second at least, so that the time is not that of a first timeout. */
        int bytesEach() {
            return Math.max(MIN_BYTES, mbit * 62_500 / senders / MTU * MTU);
        }
    }

    /**
     * The time is over what the link needs for the payload, and the packets that are sent to the one host are over the
     * fewest possible.
     */
    private record Outcome(Crowd crowd, long lost, double time, double packets) {
        boolean isGood() {
            // The first loss of each READ costs a go-back.
            return lost == 0 && time < (crowd.pull ? 2 : 1.3) && packets < (crowd.pull ? 1.7 : 1.5);
        }
    }

    private static Outcome run(Crowd crowd) throws InterruptedException {
        try (SimulatedNetwork network = SimulatedNetwork.create(crowd.seed)
                .latency(Duration.ofNanos(crowd.rttUs * 500L))
                .jitter(Duration.ofNanos(20_000))) {
            List<Supplier<CompletableFuture<?>>> transfers = connect(network, crowd);
            network.rate(crowd.mbit * 1_000_000L).queue(crowd.queueKib << 10);
            AtomicLong packets = new AtomicLong();
            network.observe(packet -> packets.addAndGet(packet.destination().equals(TwoHosts.ADDRESS) ? 1 : 0));

            Duration start = network.now();
            List<CompletableFuture<?>> started =
                    transfers.stream().<CompletableFuture<?>>map(Supplier::get).toList();
            long lost = started.stream()
                    .filter(transfer ->
                            transfer.handle((done, failure) -> failure != null).join())
                    .count();
            double bytes = (double) crowd.senders * crowd.bytesEach();
            double time = network.now().minus(start).toNanos() / (bytes * 8e3 / crowd.mbit);
            Outcome outcome = new Outcome(crowd, lost, time, packets.get() / (bytes / MTU));
            System.out.println(outcome);
            return outcome;
        }
    }

    private static List<Supplier<CompletableFuture<?>>> connect(SimulatedNetwork network, Crowd crowd)
            throws InterruptedException {
        EndpointListener listener =
                Endpoints.create(network.newHost("192.0.2.1")).listen(TwoHosts.ADDRESS);
        ByteBuffer memory = ByteBuffer.allocate(crowd.bytesEach());
        List<Supplier<CompletableFuture<?>>> transfers = new ArrayList<>();
        for (int i = 0; i < crowd.senders; i++) {
            var connecting = Endpoints.create(network.newHost("198.18." + i / 250 + "." + (1 + i % 250)))
                    .connectAsync(TwoHosts.ADDRESS, EndpointOptions.defaults(), TwoHosts.TIMEOUT);
            Endpoint hub = listener.accept(TwoHosts.TIMEOUT);
            Endpoint spoke = connecting.join();
            RemoteRegion remote = (crowd.pull ? spoke : hub)
                    .register(memory, Access.LOCAL_WRITE, Access.REMOTE_READ, Access.REMOTE_WRITE)
                    .remote();
            transfers.add(() -> crowd.pull ? hub.readAsync(remote, memory) : spoke.writeAsync(memory, remote));
        }
        return transfers;
    }

    /** Evenly spread on a logarithmic scale. */
    private static int between(SplittableRandom random, double low, double high) {
        return (int) (low * Math.pow(high / low, random.nextDouble()));
    }
}
