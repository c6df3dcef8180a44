package io.jrxe.tools.run;

import static io.jrxe.tools.run.Runs.run;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.tools.Commands;
import io.jrxe.tools.Pcap;
import io.jrxe.tools.Program;
import io.jrxe.tools.common.Addresses;
import io.jrxe.tools.linux.AgainstLinux;
import io.jrxe.tools.linux.LinuxPeer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Debian's programs under {@code jrxe run}: against themselves, against jrxe's own commands, and against Linux. */
@AgainstLinux
class StockProgramsLinuxTest {
    @RegisterExtension
    final Commands jrxe = new Commands();

    /** In the client's line, {@code %s} is the server's address. */
    record Pair(String server, String client) {
        static Pair overTcp(String line) {
            return new Pair(line, line + " %s");
        }

        boolean meetsOverTcp() {
            return server.startsWith("ib") && !server.contains("-R");
        }
    }

    static List<Pair> pairs() {
        return List.of(
                Pair.overTcp("ibv_rc_pingpong -g 1 -n 50 -s 20000 -c"),
                Pair.overTcp("ibv_rc_pingpong -g 1 -n 50 -e"),
                Pair.overTcp("ibv_uc_pingpong -g 1 -n 50 -c"),
                Pair.overTcp("ibv_ud_pingpong -g 1 -n 50 -c"),
                Pair.overTcp("ibv_srq_pingpong -g 1 -n 64 -c"),
                new Pair("rping -s -S 9000", "rping -c -V -S 9000 -C 10 -a %s"),
                new Pair("ucmatose -c 4", "ucmatose -c 4 -s %s"),
                new Pair("rstream -T v -S 50000 -C 10 -I 1", "rstream -T v -S 50000 -C 10 -I 1 -s %s"),
                Pair.overTcp("ib_send_lat -F -x 1 -n 20"),
                Pair.overTcp("ib_write_bw -F -x 1 -n 20"),
                Pair.overTcp("ib_read_bw -F -R -n 20"),
                Pair.overTcp("ib_atomic_lat -F -x 1 -n 20"));
    }

    @Test
    void devinfoShowsOneActiveRocePort(LinuxPeer linux) {
        String address = Addresses.text(linux.local());
        assertThat(jrxe.spawn(run("--device", address, "ibv_devinfo", "-v")).succeeds())
                .contains("rxe0", "PORT_ACTIVE", "Ethernet", "ATOMIC_HCA", "::ffff:" + address + ", RoCE v2");
    }

    @Test
    void eachMeetsItselfUnderOneRun() {
        Device device = new Device("127.0.0.1");
        for (Pair pair : pairs()) {
            Program server = device.serve(pair);
            device.start(pair.client.formatted("localhost")).succeeds();
            server.succeeds();
        }
    }

    @Test
    void eachMeetsOurOwnInBothRoles() {
        Device device = new Device("127.0.0.2");
        for (Pair pair : pairs()) {
            Program ours = jrxe.serve(pair.server + " --device 127.0.0.3");
            new Commands.Ends(ours, device.start(pair.client.formatted("127.0.0.3"))).succeed();
            Program stock = device.serve(pair);
            new Commands.Ends(stock, jrxe.start(pair.client.formatted("127.0.0.2") + " --device 127.0.0.3")).succeed();
        }
    }

    /** One of our listeners has port 4791 on every address, and our server for TCP opens its device last. */
    @Test
    void aRunAndOurOwnMeetOnLocalhostWithNoOptions() {
        for (Pair pair : List.of(
                new Pair("rping -s", "rping -c -C 3 -a localhost"),
                new Pair("ibv_rc_pingpong", "ibv_rc_pingpong -g 0 localhost"))) {
            new Commands.Ends(jrxe.serve(pair.server), jrxe.spawn(run(pair.client.split(" ", -1)))).succeed();
        }
    }

    @ParameterizedTest
    @MethodSource("pairs")
    void eachMeetsLinuxInBothRoles(Pair pair, LinuxPeer linux) {
        meetInBothRoles(pair, linux, Addresses.text(linux.local()), Addresses.text(linux.address()));
    }

    @Test
    void rpingMeetsLinuxOverIpv6(LinuxPeer linux) {
        Pair pair = new Pair("rping -s -a ::0", "rping -c -V -C 3 -a %s");
        meetInBothRoles(pair, linux, Addresses.text(linux.local6()), Addresses.text(linux.address6()));
    }

    private void meetInBothRoles(Pair pair, LinuxPeer linux, String ownAddress, String linuxAddress) {
        Device device = new Device(ownAddress);
        Program theirs = linux.start(pair.server);
        linux.awaitListener();
        new Commands.Ends(theirs, device.start(pair.client.formatted(linuxAddress))).succeed();
        new Commands.Ends(device.serve(pair), linux.start(pair.client.formatted(ownAddress))).succeed();
    }

    @Test
    void twoRunsHaveTheSamePortAndEachIsItsOwnLocalhost() {
        Device first = new Device(null);
        Device second = new Device(null);
        assertThat(List.of(first.address, second.address)).containsExactly("127.0.0.1", "127.0.0.2");
        Pair pair = new Pair("rping -s", "rping -c -V -C 3 -a %s");
        Program inFirst = first.serve(pair);
        new Commands.Ends(second.serve(pair), second.start(pair.client.formatted("127.0.0.1"))).succeed();
        new Commands.Ends(inFirst, second.start(pair.client.formatted("127.0.0.1"))).succeed();
    }

    @Test
    void aKilledProgramLeavesNothingOpen() {
        Device device = new Device(null);
        Program server = device.serve(new Pair("rping -s", ""));
        Program client = device.start("stdbuf -oL rping -c -v -a localhost");
        client.awaitOutput("rdma-ping-3:");
        assertThat(device.list("")).contains("qp 3 cm_id 2 mr 8");
        client.close();
        server.awaitOutput("DISCONNECT EVENT");
        server.awaitStatus();
        while (!device.list("").contains("qp 1 cm_id 0 mr 1")) {
            assertThat(device.run.isRunning()).isTrue();
        }
    }

    @Test
    void faultsCapturesAndCountersWork(LinuxPeer linux) throws IOException {
        Path capture = linux.sharedFolder().resolve("run.pcap");
        String line = "ibv_rc_pingpong -g 0 -n 20 -c";
        String output = jrxe.spawn(run(
                        "--pcap",
                        capture.toString(),
                        "--fault",
                        "drop,nth=7",
                        "--stats",
                        "bash",
                        "-c",
                        line + " & " + Runs.AWAIT_TCP + "; " + line + " localhost && wait $!"))
                .succeeds();
        assertThat(output).containsPattern("resent_pkts +[1-9]");
        assertThat(Pcap.tshark(capture, "infiniband")).contains("Send First", "Acknowledge");
        assertThat(Pcap.tshark(capture, "udp.payload[0] >= c0"))
                .as("only standard opcodes")
                .isEmpty();
    }

    /** A run that lasts for the test. Its programs are started from here, with its environment. */
    private final class Device {
        final Program run;
        final String address;
        private final Map<String, String> environment = new HashMap<>();

        Device(String chosen) {
            String script = "env | grep -E '^(LD_PRELOAD|SYSFS_PATH|JRXE_ADDRESS)='; echo ready; exec sleep 170";
            run = jrxe.spawn(
                    chosen == null ? run("bash", "-c", script) : run("--device", chosen, "bash", "-c", script));
            run.killWith(() -> run.signal("TERM"));
            run.awaitOutput("ready");
            run.output()
                    .lines()
                    .map(line -> line.split("=", 2))
                    .filter(pair -> pair.length == 2)
                    .forEach(pair -> environment.put(pair[0], pair[1]));
            address = environment.get("JRXE_ADDRESS");
        }

        Program start(String line) {
            ProcessBuilder builder = new ProcessBuilder(line.split(" ", -1));
            builder.environment().putAll(environment);
            return jrxe.spawn(builder);
        }

        Program serve(Pair pair) {
            Program server = start(pair.server);
            if (pair.meetsOverTcp()) {
                Program.spawn(List.of("bash", "-c", Runs.AWAIT_TCP)).succeeds();
            }
            while (!pair.meetsOverTcp() && !list(" cm_id").contains("LISTEN")) {
                assertThat(server.isRunning()).as("%s", server).isTrue();
            }
            return server;
        }

        String list(String kind) {
            return jrxe.start("rdma resource show" + kind + " pid " + run.pid()).succeeds();
        }
    }
}
