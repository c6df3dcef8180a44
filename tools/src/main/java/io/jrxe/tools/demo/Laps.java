package io.jrxe.tools.demo;

import io.jrxe.tools.common.Failure;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.HdrHistogram.Histogram;

/** Times short laps of calls on one link, checks their bytes, and remembers each lap's median. */
final class Laps {
    private final Link link;
    private final long lapNs;
    private final ByteBuffer message = ByteBuffer.allocateDirect(Link.MESSAGE_BYTES);
    private final ByteBuffer written = ByteBuffer.allocateDirect(Link.REGION_BYTES);
    private final ByteBuffer fetched = ByteBuffer.allocateDirect(Link.REGION_BYTES);
    private final Histogram callsNs = new Histogram(3);
    private final Map<Operation, List<Long>> mediansNs = new EnumMap<>(Operation.class);

    Laps(Link link, long lapNs) {
        this.link = link;
        this.lapNs = lapNs;
    }

    void run(Operation operation) throws IOException, InterruptedException {
        if (operation != Operation.SEND) {
            // Otherwise the lap before would pass the check for this one.
            scramble(operation == Operation.WRITE ? written : fetched);
        }
        time(operation);
        if (operation == Operation.WRITE) {
            link.read(fetched);
        }
        require(operation == Operation.SEND || fetched.equals(written), operation);
        history(operation).add(callsNs.getValueAtPercentile(50));
    }

    /** The median over the latest laps, or over all if there are fewer. */
    long medianNs(Operation operation, int laps) {
        List<Long> all = history(operation);
        List<Long> latest = all.subList(Math.max(0, all.size() - laps), all.size());
        return latest.stream().sorted().toList().get(latest.size() / 2);
    }

    private List<Long> history(Operation operation) {
        return mediansNs.computeIfAbsent(operation, first -> new ArrayList<>());
    }

    private void time(Operation operation) throws IOException, InterruptedException {
        callsNs.reset();
        long startNs = System.nanoTime();
        long nowNs = startNs;
        do {
            long calledNs = nowNs;
            switch (operation) {
                // The time makes each message differ from the one before.
                case SEND ->
                    require(link.echo(message.putLong(Long.BYTES, nowNs)).equals(message), operation);
                case WRITE -> link.write(written);
                case READ -> link.read(fetched);
            }
            nowNs = System.nanoTime();
            callsNs.recordValue(nowNs - calledNs);
        } while (nowNs - startNs < lapNs);
    }

    private static void scramble(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.capacity()];
        ThreadLocalRandom.current().nextBytes(bytes);
        buffer.put(0, bytes);
    }

    private static void require(boolean intact, Operation operation) {
        if (!intact) {
            throw new Failure("the bytes of a " + operation + " did not arrive intact");
        }
    }
}
