package io.jrxe.bench.links;

import io.jrxe.bench.run.Child;
import io.jrxe.bench.run.Machine;
import io.jrxe.bench.run.Network;
import io.jrxe.bench.run.Side;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Two network namespaces that {@code slow-link/with-slow-link} joins. The client is at the near end. */
final class SlowLink implements Network, AutoCloseable {
    private static final String SECOND_CLIENT = "198.51.100.3";

    /** The packets that have come to one direction's queue, and those of them that found it full. */
    record Arrivals(long packets, long overflowed) {
        /** Reads one direction from the relay's counts. */
        static Arrivals parse(String counts, Side from) {
            long[] numbers = Arrays.stream(counts.split(" "))
                    .skip(from == Side.CLIENT ? 0 : 3)
                    .mapToLong(Long::parseLong)
                    .toArray();
            return new Arrivals(numbers[0] + numbers[1] + numbers[2], numbers[2]);
        }

        Arrivals since(Arrivals before) {
            return new Arrivals(packets - before.packets, overflowed - before.overflowed);
        }

        double percentOverflowed() {
            return 100.0 * overflowed / packets;
        }
    }

    private final Child script;
    private final String nearPid;
    private final String farPid;
    private double mbit;

    SlowLink(String options) throws InterruptedException {
        List<String> command = new ArrayList<>();
        command.add(Machine.root().resolve("bench/slow-link/with-slow-link").toString());
        command.addAll(List.of(options.strip().split(" +")));
        script = Child.start(command);
        String[] up = script.await("up ").split(" ", -1);
        mbit = Double.parseDouble(up[0]);
        nearPid = up[1];
        farPid = up[2];
    }

    @Override
    public String address(Side side) {
        return side == Side.CLIENT ? "198.51.100.1" : "198.51.100.2";
    }

    @Override
    public Child start(Side side, List<String> command) {
        List<String> entered = new ArrayList<>(
                List.of("nsenter", "--net=/proc/" + (side == Side.CLIENT ? nearPid : farPid) + "/ns/net"));
        entered.addAll(command);
        // Not pinned: a pinned end that waits for its CPU, behind the relay or a compiler, looks like a slower link.
        return Child.start(entered);
    }

    /** Gives the near end an address for a second device, and returns it. */
    String addClientAddress() throws InterruptedException {
        try (Child ip = start(Side.CLIENT, List.of("ip", "addr", "add", SECOND_CLIENT + "/24", "dev", "near0"))) {
            ip.awaitSuccess();
        }
        return SECOND_CLIENT;
    }

    /** A bandwidth in GB/s over the link's present rate. */
    double share(double bandwidth) {
        return bandwidth * 1000 * Byte.SIZE / mbit;
    }

    void halveRate() throws InterruptedException {
        mbit /= 2;
        ask("mbit " + mbit);
    }

    Arrivals arrivals(Side from) throws InterruptedException {
        return Arrivals.parse(ask("counts"), from);
    }

    @Override
    public void close() {
        script.close();
    }

    private String ask(String line) throws InterruptedException {
        script.tell(line);
        return script.await("counts");
    }
}
