package io.jrxe.bench.jmh;

import io.jrxe.bench.traffic.Pair;
import io.jrxe.bench.traffic.RcEnd;
import io.jrxe.bench.traffic.Verb;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.Rxe;
import java.nio.ByteBuffer;
import java.util.SplittableRandom;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.TearDown;

/** A connection between two devices, both driven by the benchmark's thread through the public API. */
@SuppressWarnings("NullAway.Init") // JMH runs the set-up methods first
public abstract class TwoDevices extends Microbenchmark {
    private static final String ADDRESS = "127.0.0.1";

    @Param("4096")
    public int mtu;

    final Completion[] completions = Completion.array(RcEnd.DEPTH);
    final MemoryLink nearLink = new MemoryLink(new UdpAddress(RcEnd.ip(ADDRESS), 1));
    final MemoryLink farLink = new MemoryLink(new UdpAddress(RcEnd.ip(ADDRESS), 2));
    RcEnd near;
    RcEnd far;

    protected TwoDevices() {}

    /** Each region holds one message, which at first only the source has. */
    final void connect(boolean inMemory, DeviceOptions.Builder options, Verb verb, int size) {
        options.udpPort(0).maxMtu(Mtu.ofBytes(mtu));
        nearLink.connect(farLink);
        near = RcEnd.open(host(inMemory, options.build(), nearLink), ADDRESS, size);
        far = RcEnd.open(host(inMemory, options.build(), farLink), ADDRESS, size);
        RcEnd.join(near, far);
        byte[] message = new byte[size];
        new SplittableRandom(size).nextBytes(message);
        (verb == Verb.READ ? far : near).region().buffer().put(message);
    }

    /** Polls the requester once, and returns how many requests that completed. */
    final int reap() {
        int count = near.cq().poll(completions);
        for (int i = 0; i < count; i++) {
            completions[i].check();
        }
        return count;
    }

    @TearDown
    public final void checkAndClose() {
        try (Pair pair = new Pair(near, far)) {
            ByteBuffer arrived = pair.far().region().buffer();
            require(arrived.equals(near.region().buffer()), "the message at both ends");
            require(far.device().counter(Counter.DROP_BAD_ICRC) == 0, "no bad ICRC");
        }
    }

    private static Rxe host(boolean inMemory, DeviceOptions options, MemoryLink link) {
        Rxe.Builder builder = Rxe.builder().deviceOptions(options).jmx(false);
        return inMemory ? inMemory(builder, (address, chosen, state) -> link) : builder.build();
    }
}
