package io.jrxe.bench.jmh;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.bench.traffic.Verb;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.SendRequest;
import java.util.Arrays;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/**
 * The three stages of a list of WRITEs, in memory; scores are per request. Each benchmark times one stage and runs the
 * other two off the clock, so its allocation rate covers all three.
 */
@OperationsPerInvocation(Stage.REQUESTS)
public abstract class Stage extends TwoDevices {
    static final int REQUESTS = 16;

    @Param({"64", "4096", "65536"})
    public int size;

    private final SendRequest[] list = new SendRequest[REQUESTS];

    protected Stage() {}

    /** The window takes the whole list, and no probe goes out while the other end waits for its turn. */
    @Setup
    public final void connect() {
        connect(true, DeviceOptions.builder().window(1 << 24).probes(false), Verb.WRITE, size);
        Arrays.fill(list, near.aim(new SendRequest(), Verb.WRITE, 0, size));
    }

    final void send() {
        near.qp().post(list, REQUESTS);
        for (int sent = 0; sent != farLink.backlog(); ) {
            sent = farLink.backlog();
            near.cq().poll(completions);
        }
    }

    final void store() {
        while (farLink.backlog() > 0) {
            far.cq().poll(completions);
        }
    }

    final void complete() {
        int done = 0;
        while (nearLink.backlog() > 0) {
            done += reap();
        }
        require(done == REQUESTS, "every request to be done after three stages");
    }

    /** From the post to sealed packets on the link. */
    public static class RequestToPackets extends Stage {
        @Benchmark
        public void request() {
            send();
        }

        @TearDown(Level.Invocation)
        public void after() {
            store();
            complete();
        }
    }

    /** From packets on the link to checked bytes in the region, and the ACKs that they earn. */
    public static class PacketsToMemory extends Stage {
        @Setup(Level.Invocation)
        public void before() {
            send();
        }

        @Benchmark
        public void request() {
            store();
        }

        @TearDown(Level.Invocation)
        public void after() {
            complete();
        }
    }

    /** The same when the first packet comes last, so that all the others are kept and then placed. */
    public static class OutOfOrder extends Stage {
        private long kept;

        @Setup(Level.Invocation)
        public void before() {
            kept = far.device().counter(Counter.KEPT_OUT_OF_ORDER);
            send();
            farLink.delayFirstPacket();
        }

        @Benchmark
        public void request() {
            store();
        }

        /** The requester hears of the gap, and may send again. */
        @TearDown(Level.Invocation)
        public void after() {
            require(far.device().counter(Counter.KEPT_OUT_OF_ORDER) - kept >= REQUESTS - 1, "packets to be kept");
            complete();
            store();
            while (nearLink.backlog() > 0) {
                reap();
            }
        }
    }

    /** From those ACKs to completions in the application's hands. */
    @Warmup(iterations = 6, time = 1, timeUnit = SECONDS) // Among long WRITEs it runs seldom, and is compiled late.
    public static class AckToCompletion extends Stage {
        @Setup(Level.Invocation)
        public void before() {
            send();
            store();
        }

        @Benchmark
        public void request() {
            complete();
        }
    }
}
