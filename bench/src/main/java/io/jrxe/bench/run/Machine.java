package io.jrxe.bench.run;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Facts about this machine and this checkout. */
public final class Machine {
    private Machine() {}

    /** The project's top folder. */
    public static Path root() {
        String root = System.getProperty("bench.root");
        if (root == null) {
            throw new RunFailure("start this through its script in bench/");
        }
        return Path.of(root);
    }

    /** What a reader needs to know beside a figure. */
    public static String describe() {
        return "%s, %d CPUs, Linux %s, Java %s, `net.core.rmem_max` %s"
                .formatted(
                        field("/proc/cpuinfo", "model name"),
                        Runtime.getRuntime().availableProcessors(),
                        System.getProperty("os.version"),
                        System.getProperty("java.version"),
                        field("/proc/sys/net/core/rmem_max", ""));
    }

    /** The value of the first line of a {@code name: value} file that starts with {@code name}. */
    public static String field(String file, String name) {
        return lines(file).stream()
                .filter(line -> line.startsWith(name))
                .map(line -> line.substring(line.indexOf(':') + 1).strip())
                .findFirst()
                .orElse("unknown");
    }

    /** A file's lines; none if there is no such file. */
    public static List<String> lines(String file) {
        try {
            return Files.exists(Path.of(file)) ? Files.readAllLines(Path.of(file)) : List.of();
        } catch (IOException e) {
            throw new RunFailure("cannot read " + file, e);
        }
    }
}
