package io.jrxe.bench.run;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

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

    static boolean isListening(int port) {
        String listener = ".*:%04X 0+:0000 0A .*".formatted(port);
        return Stream.of("/proc/net/tcp", "/proc/net/tcp6")
                .flatMap(table -> Machine.lines(table).stream())
                .anyMatch(line -> line.matches(listener));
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
