package io.jrxe.bench.run;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** The loopback interface of the network namespace that {@code bench/launch} made. Refuses to change any other. */
public final class Loopback {
    private static final String MOST_SEGMENTS = "65535";

    private Loopback() {}

    /** Whether the kernel splits each GSO batch into its packets, as a real link does. Loopback never does by itself. */
    public static void splitBatches(boolean split) throws InterruptedException {
        change("ip", "link", "set", "lo", "gso_max_segs", split ? "1" : MOST_SEGMENTS);
    }

    public static void setMtu(int mtu) throws InterruptedException {
        change("ip", "link", "set", "lo", "mtu", Integer.toString(mtu));
    }

    /**
     * Replaces the firewall with these rules. They act on arrival, where a sender is not told of a drop, and see both
     * directions.
     */
    public static void filter(String... rules) throws InterruptedException {
        StringBuilder script = new StringBuilder(
                "flush ruleset; add table ip bench; add chain ip bench in { type filter hook input priority 0; }");
        for (String rule : rules) {
            script.append("; add rule ip bench in ").append(rule);
        }
        change("nft", script.toString());
    }

    /** The packets that each rule with a counter has seen. */
    public static long[] filterCounts() throws InterruptedException {
        return Pattern.compile("counter packets (\\d+)")
                .matcher(String.join("\n", Child.run("nft", "list", "ruleset")))
                .results()
                .mapToLong(counter -> Long.parseLong(counter.group(1)))
                .toArray();
    }

    /** The datagrams, or whole batches, that have found a receive buffer full. */
    public static long overflows() {
        List<List<String>> udp = Machine.lines("/proc/net/snmp").stream()
                .filter(line -> line.startsWith("Udp:"))
                .map(line -> List.of(line.split(" ")))
                .toList();
        return Long.parseLong(udp.get(1).get(udp.get(0).indexOf("RcvbufErrors")));
    }

    /** The bytes of all packets that the interface has carried. A batch's IP and UDP headers count once. */
    public static long bytes() {
        return Machine.lines("/proc/net/dev").stream()
                .map(line -> line.strip().split("[: ]+", -1))
                .filter(fields -> fields[0].equals("lo"))
                .mapToLong(fields -> Long.parseLong(fields[1]))
                .sum();
    }

    private static void change(String... command) throws InterruptedException {
        String outer = System.getProperty("bench.outerNamespace");
        try {
            String own = Files.readSymbolicLink(Path.of("/proc/self/ns/net")).toString();
            if (outer == null || outer.equals(own)) {
                throw new RunFailure("not in a network namespace of our own: start this through its script in bench/");
            }
        } catch (IOException e) {
            throw new RunFailure("cannot tell which network namespace this is", e);
        }
        Child.run(command);
    }
}
