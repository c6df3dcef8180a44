package io.jrxe.tools;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Runs jrxe command lines for a test, and ends those that outlast it. Words are split at spaces. */
public final class Commands implements AfterEachCallback {
    /** Options for an end that leaves UDP port 4791 alone and stays on loopback. */
    public static final String PRIVATE = " --device 127.0.0.1 --udp-port 0";

    /** What every server prints once a client may come. */
    public static final String READY = "(listening on|Waiting for client).*\n";

    private final Deque<Program> started = new ArrayDeque<>();

    /** The two ends of a run. */
    public record Ends(Program server, Program client) {
        /** Returns the client's output. */
        public String succeed() {
            if (client.awaitStatus() != 0) {
                throw new AssertionError("failed: " + client + "\nagainst " + server);
            }
            server.succeeds();
            return client.output();
        }
    }

    /** On a thread of this JVM. Closing the result is Ctrl-C. */
    public Program start(String line) {
        Program program = new Program("jrxe " + line);
        PrintWriter console = new PrintWriter(program.console(), true);
        CompletableFuture<Thread> thread = new CompletableFuture<>();
        program.killWith(() -> thread.join().interrupt());
        started.push(program);
        return program.run(() -> {
            thread.complete(Thread.currentThread());
            return Jrxe.run(
                    console,
                    console,
                    line.isEmpty() ? new String[0] : line.strip().split(" +", -1));
        });
    }

    /** In a JVM of its own, from the runnable jar if there is one yet. Closing the result is SIGKILL. */
    public Program spawn(String line) {
        List<String> command = jrxe();
        command.addAll(List.of(line.split(" +", -1)));
        return spawn(new ProcessBuilder(command));
    }

    /** Any other program. */
    public Program spawn(ProcessBuilder builder) {
        started.push(Program.spawn(builder));
        return started.peek();
    }

    /**
     * Runs a bash script as root of a new network namespace, with loopback up. Nothing in it outlasts the script. It has
     * the commands {@code jrxe}, and {@code serve}, which starts a jrxe server and returns once a client may come.
     */
    public Program inNamespace(String script) {
        // In a process namespace, every JVM would take the same file for its performance data.
        String functions = """
                java=("$1" -XX:-UsePerfData "${@:2}")
                jrxe() { "${java[@]}" "$@"; }
                serve() { exec {output}< <(jrxe "$@" 2>&1); grep -q -m 1 -E 'listening on|Waiting for' <&$output; }
                mount -t sysfs sysfs /sys
                ip link set lo up
                """;
        List<String> command = new ArrayList<>(List.of(
                "unshare --map-root-user --net --mount --pid --kill-child --mount-proc bash -ec".split(" ", -1)));
        command.addAll(List.of(functions + script, "-"));
        command.addAll(jrxe());
        started.push(Program.spawn(command));
        return started.peek();
    }

    /** Skips the test on a host that cannot run this {@link #inNamespace}. */
    public void requireNamespace(String script) {
        Assumptions.assumeTrue(
                Files.exists(Path.of("/usr/bin/unshare")) && inNamespace(script).awaitStatus() == 0,
                "it needs unshare, ip, veth and the right to make namespaces");
    }

    /** The words that start a JVM of the command, with its locks validated. */
    public static List<String> jrxe() {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Djrxe.validateLocks=true"));
        String jar = System.getProperty("jrxe.jar");
        command.addAll(
                jar != null
                        ? List.of("-jar", jar)
                        : List.of(
                                "--enable-native-access=ALL-UNNAMED",
                                "--add-opens=java.base/java.io=ALL-UNNAMED",
                                "-cp",
                                System.getProperty("java.class.path"),
                                Jrxe.class.getName()));
        return command;
    }

    public Program serve(String line) {
        Program server = start(line);
        server.awaitOutput(READY);
        return server;
    }

    /** Both ends of a program that meets over TCP, on loopback. */
    public Ends pair(String server, String client) {
        String place = PRIVATE + " -p " + freeTcpPort();
        return new Ends(serve(server + place), start(client + place + " 127.0.0.1"));
    }

    /** Both ends of a program that meets through rdma_cm, on loopback. The client's line names 127.0.0.1. */
    public Ends cmPair(String server, String client) {
        Program listener = start(server + PRIVATE);
        return new Ends(listener, start(client + clientOf(listener)));
    }

    /** Waits for a {@link #PRIVATE} server of rdma_cm, and returns the options that reach it. */
    public static String clientOf(Program server) {
        return PRIVATE + " --server-udp-port "
                + server.awaitOutput("listening on.* at 127.0.0.1:(\\d+)\n").group(1);
    }

    public static int freeTcpPort() {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void afterEach(ExtensionContext context) {
        while (!started.isEmpty()) {
            started.pop().close();
        }
    }
}
