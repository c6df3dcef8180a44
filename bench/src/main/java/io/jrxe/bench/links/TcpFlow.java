package io.jrxe.bench.links;

import io.jrxe.bench.node.NodeProcess.Interval;
import io.jrxe.bench.run.Child;
import io.jrxe.bench.run.Machine;
import io.jrxe.bench.run.Network;
import io.jrxe.bench.run.Side;
import java.util.Arrays;
import java.util.List;

/** A stream of {@code baselines/tcp_flow.c} from the client to the server, which runs until it is closed. */
final class TcpFlow implements AutoCloseable {
    private static final int PORT = 5201;

    private final Child receiver;
    private final Child sender;

    TcpFlow(Network network, String algorithm) throws InterruptedException {
        String address = network.address(Side.SERVER);
        String port = Integer.toString(PORT);
        receiver = network.start(Side.SERVER, List.of(program(), "receive", address, port));
        receiver.awaitListening(PORT);
        sender = network.start(Side.CLIENT, List.of(program(), "send", address, port, algorithm));
        sender.await("connected");
    }

    /** Must come before all else. */
    static void compile() throws InterruptedException {
        String source = Machine.root().resolve("bench/baselines/tcp_flow.c").toString();
        Child.run("cc", "-O2", "-Wall", "-o", program(), source);
    }

    /** Whether the kernel has this congestion control, and lets us use it. */
    static boolean isAvailable(String algorithm) throws InterruptedException {
        return Child.run(program(), "has", algorithm).contains("yes");
    }

    /** The GB/s that the receiver reads during an interval. */
    double bandwidth(Interval interval) throws InterruptedException {
        long[] before = progress();
        interval.pass();
        long[] after = progress();
        return (double) (after[1] - before[1]) / (after[0] - before[0]);
    }

    @Override
    public void close() {
        receiver.close();
        sender.close();
    }

    /** The receiver's clock and its bytes. */
    private long[] progress() throws InterruptedException {
        receiver.tell("");
        return Arrays.stream(receiver.await("received").split(" "))
                .mapToLong(Long::parseLong)
                .toArray();
    }

    private static String program() {
        return Machine.root().resolve("bench/target/tcp_flow").toString();
    }
}
