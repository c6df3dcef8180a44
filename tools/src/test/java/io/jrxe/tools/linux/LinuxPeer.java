package io.jrxe.tools.linux;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.tools.Program;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.support.TypeBasedParameterResolver;

/**
 * The Linux guest of {@code rxe-peer}, whose device is {@code rxe0}, with GID index 1 for IPv4 and 2 for IPv6. Commands
 * are one line of bash, run as root. Whatever a test starts or changes through this object is undone when it ends.
 */
public final class LinuxPeer implements AutoCloseable {
    private static final int SHELL_PORT = 7000;
    private static final String EXIT_MARK = "on-peer-exit:";

    private static final String REORDERING_DEVICE = "late0";
    private static final int WHOLE_PACKET = 4400;
    private static final int HEADERS = 80;

    private final Deque<Runnable> undo = new ArrayDeque<>();
    private String environment = "";

    public InetAddress address() {
        return variable("RXE_PEER");
    }

    public InetAddress address6() {
        return variable("RXE_PEER6");
    }

    /** Our own address on the link to the guest. */
    public InetAddress local() {
        return variable("RXE_LOCAL");
    }

    public InetAddress local6() {
        return variable("RXE_LOCAL6");
    }

    /** 9000, or 1500 in the second run of a test {@link AtEachMtu}. */
    public int linkMtu() {
        return Integer.parseInt(System.getenv("RXE_MTU"));
    }

    /** A folder that tests can write and that the guest reads under the same name. */
    public Path sharedFolder() {
        return Path.of("").toAbsolutePath();
    }

    /** The folder of perftest 25.01. The programs on the guest's path are 4.5. */
    public Path newerPerftest() {
        return sharedFolder().resolve("newer-perftest");
    }

    /** From now on, {@link #start} takes its programs from {@link #newerPerftest}. */
    public void preferNewerPerftest() {
        environment = "PATH=" + newerPerftest() + ":$PATH; ";
    }

    /** Builds the resource {@code NAME.c}, which lies beside a class, into a program that the guest can run. */
    public Path compile(Class<?> neighbour, String name, String... libraries) throws IOException {
        Path binary = sharedFolder().resolve(name);
        if (!Files.exists(binary)) {
            Path source = sharedFolder().resolve(name + ".c");
            try (InputStream resource = neighbour.getResourceAsStream(name + ".c")) {
                Files.write(source, resource.readAllBytes());
            }
            List<String> gcc =
                    new ArrayList<>(List.of("gcc", "-O2", "-Wall", "-o", binary.toString(), source.toString()));
            gcc.addAll(List.of(libraries));
            Program.spawn(gcc).succeeds();
        }
        return binary;
    }

    /** Runs a command that must succeed, and returns its output. */
    public String run(String command) {
        return launch(command).succeeds();
    }

    /** Starts a command. Closing the result kills it with SIGKILL. */
    public Program start(String command) {
        Program program = launch(environment + command);
        undo.push(program::close);
        return program;
    }

    public void awaitCmListener(int port) {
        run("until rdma resource show cm_id | grep -q 'LISTEN.*:%d '; do sleep 0.05; done".formatted(port));
    }

    /** Waits until a program listens: through rdma_cm, or on the TCP port of the ping-pong and perftest programs. */
    public void awaitListener() {
        run("until grep -q ':4853 0*:0000 0A' /proc/net/tcp* || rdma resource show cm_id | grep -q LISTEN;"
                + " do sleep 0.05; done");
    }

    /** Runs an action that must not make rxe see or hear of a gap: a resend would hide a bad packet. */
    public void withoutGaps(Runnable action) {
        Map<String, Long> before = counters();
        action.run();
        assertThat(counters())
                .containsEntry("out_of_seq_request", before.get("out_of_seq_request"))
                .containsEntry("rcvd_seq_err", before.get("rcvd_seq_err"));
    }

    /** rxe's counters, such as {@code out_of_seq_request}. */
    public Map<String, Long> counters() {
        return Pattern.compile("([a-z_]+) (\\d+)")
                .matcher(run("rdma statistic show"))
                .results()
                .collect(Collectors.toMap(found -> found.group(1), found -> Long.parseLong(found.group(2))));
    }

    /** Drops this share of the RoCE packets, at random, in each direction. */
    public void losePackets(int percent) {
        undo.push(() -> run("nft flush ruleset; tc qdisc del dev eth0 root"));
        run(("tc qdisc add dev eth0 root handle 1: netem loss %1$d%% limit 100000 && nft 'table inet loss { chain in {"
                        + " type filter hook input priority 0; udp dport 4791 numgen random mod 100 < %1$d counter drop; }; }'")
                .formatted(percent));
    }

    /** How many packets {@link #losePackets} has dropped, in both directions together. */
    public long lostPackets() {
        return Pattern.compile("(?:counter packets|dropped) (\\d+)")
                .matcher(run("nft list ruleset; tc -s qdisc show dev eth0 root"))
                .results()
                .mapToLong(found -> Long.parseLong(found.group(1)))
                .sum();
    }

    /**
     * Holds back this share of the RoCE packets over IPv4, at random, in each direction, so that others overtake them.
     * netem acts only on what a device sends, so both directions take a detour through one more device.
     */
    public void reorderPackets(int percent, int milliseconds) {
        undo.push(() -> run("tc qdisc del dev eth0 clsact; ip link del " + REORDERING_DEVICE));
        String detour = "protocol ip u32 match ip protocol 17 0xff match ip dport 4791 0xffff"
                + " action mirred egress redirect dev " + REORDERING_DEVICE;
        // netem's "reorder" is the share that is not delayed. Behind a full device queue those would leave backwards.
        run(String.join(
                " && ",
                "ip link add %s up txqueuelen 32767 type ifb".formatted(REORDERING_DEVICE),
                "tc qdisc add dev %s root netem delay %dms reorder %d%% limit 100000"
                        .formatted(REORDERING_DEVICE, milliseconds, 100 - percent),
                "tc qdisc add dev eth0 clsact",
                "tc filter add dev eth0 ingress " + detour,
                "tc filter add dev eth0 egress " + detour));
    }

    /** Drops every RoCE packet that comes to the guest, until the result is run. */
    public Runnable dropArrivals() {
        run("nft 'table inet loss { chain in { type filter hook input priority 0; udp dport 4791 drop; }; }'");
        return undoneBy("nft flush ruleset");
    }

    /** Delays all that the guest sends, until the result is run. */
    public Runnable delayPackets(int milliseconds) {
        run("tc qdisc add dev eth0 root handle 1: netem delay " + milliseconds + "ms");
        return undoneBy("tc qdisc del dev eth0 root");
    }

    /** Records the RoCE packets that the guest sends and receives while the action runs, as a pcap file. */
    public Path capture(Runnable action) throws IOException {
        return capture("eth0", WHOLE_PACKET, action);
    }

    /** The same for their headers alone, in the order that {@link #reorderPackets} gives them, and before any loss. */
    public Path captureReordered(Runnable action) throws IOException {
        return capture(REORDERING_DEVICE, HEADERS, action);
    }

    @Override
    public void close() {
        while (!undo.isEmpty()) {
            undo.pop().run();
        }
    }

    private Path capture(String device, int length, Runnable action) throws IOException {
        try (Program tcpdump = start("echo pid $$; exec tcpdump -Z root -i " + device + " --immediate-mode -s " + length
                + " -B 16384 -w /tmp/roce.pcap udp port 4791")) {
            String pid = tcpdump.awaitOutput("pid (\\d+)\n").group(1);
            tcpdump.awaitOutput("listening on");
            action.run();
            run("kill -INT " + pid);
            assertThat(tcpdump.succeeds()).contains("\n0 packets dropped by kernel");
        }
        byte[] packets = Base64.getMimeDecoder().decode(run("base64 /tmp/roce.pcap"));
        return Files.write(Files.createTempFile(sharedFolder(), "roce", ".pcap"), packets);
    }

    private Runnable undoneBy(String command) {
        Runnable step = () -> run(command);
        undo.push(step);
        return () -> {
            undo.remove(step);
            step.run();
        };
    }

    private Program launch(String command) {
        Program program = new Program("guest: " + command);
        try {
            Socket socket = new Socket(address(), SHELL_PORT);
            // timeout leads a process group, so one signal ends the command with its children.
            String line = "echo $$; exec timeout -k 2 170 stdbuf -oL bash -c '" + command.replace("'", "'\\''") + "'\n";
            socket.getOutputStream().write(line.getBytes(UTF_8));
            BufferedReader reader = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
            int pid = Integer.parseInt(reader.readLine());
            program.killWith(
                    () -> launch("kill -KILL -- -%1$d %1$d".formatted(pid)).awaitStatus());
            return program.run(() -> relay(socket, reader, program));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static int relay(Socket socket, BufferedReader reader, Program program) {
        try (socket) {
            for (String line = reader.readLine(); line != null; line = reader.readLine()) {
                int mark = line.lastIndexOf(EXIT_MARK);
                if (mark >= 0) {
                    program.console().write(line.substring(0, mark));
                    int status = Integer.parseInt(line.substring(mark + EXIT_MARK.length()));
                    return trippedOnTheWayOut(program.output()) ? 0 : status;
                }
                program.console().write(line + "\n");
            }
            throw new IOException("the guest closed the connection");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** After a good run, rping sometimes closes its event channel under its own event thread, which then exits. */
    private static boolean trippedOnTheWayOut(String output) {
        return output.endsWith("rdma_get_cm_event: Bad file descriptor\n")
                && !Pattern.compile("mismatch|failed|error").matcher(output).find();
    }

    private static InetAddress variable(String name) {
        try {
            return InetAddress.getAllByName(System.getenv(name))[0];
        } catch (UnknownHostException e) {
            throw new UncheckedIOException(e);
        }
    }

    static final class Resolver extends TypeBasedParameterResolver<LinuxPeer> {
        @Override
        public LinuxPeer resolveParameter(ParameterContext parameter, ExtensionContext context) {
            return context.getStore(ExtensionContext.Namespace.GLOBAL)
                    .getOrComputeIfAbsent(context.getUniqueId(), id -> new LinuxPeer(), LinuxPeer.class);
        }
    }
}
