package io.jrxe.tools.run;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.jrxe.tools.Commands;
import io.jrxe.tools.Program;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Starts {@code jrxe run}, and builds the programs that its tests have. */
final class Runs {
    /** For scripts: waits until a server listens on a TCP port, as perftest and the pingpong programs do. */
    static final String AWAIT_TCP =
            "until grep -qs ':4853 0*:0000 0A' /proc/net/tcp /proc/net/tcp6; do sleep 0.01; done";

    private Runs() {}

    static void assumeVerbs() {
        assumeTrue(
                Stream.of("/usr/bin/cc", "/usr/include/rdma/rdma_cma.h", "/etc/libibverbs.d/rxe.driver")
                        .allMatch(file -> Files.exists(Path.of(file))),
                "it needs gcc, librdmacm-dev and ibverbs-providers");
    }

    static ProcessBuilder run(String... arguments) {
        List<String> command = Commands.jrxe();
        command.add("run");
        command.addAll(List.of(arguments));
        return new ProcessBuilder(command);
    }

    static Path resource(String name, Path folder) throws IOException {
        try (InputStream source = Runs.class.getResourceAsStream(name)) {
            return Files.write(folder.resolve(name), source.readAllBytes());
        }
    }

    static String compile(String name, Path folder, String... flags) throws IOException {
        resource("common.h", folder);
        String binary = folder.resolve(name + flags.length).toString();
        List<String> command = new ArrayList<>(List.of(
                "cc",
                "-Wall",
                "-Wextra",
                "-o",
                binary,
                resource(name + ".c", folder).toString(),
                "-libverbs",
                "-lrdmacm"));
        command.addAll(List.of(flags));
        Program.spawn(command).succeeds();
        return binary;
    }
}
