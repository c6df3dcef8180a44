package io.jrxe.tools.linux;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.tools.Commands;
import io.jrxe.tools.Pcap;
import io.jrxe.tools.Program;
import io.jrxe.tools.common.Addresses;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@AgainstLinux
class RpingLinuxTest {
    @RegisterExtension
    final Commands jrxe = new Commands();

    @ParameterizedTest
    @EnumSource
    @AtEachMtu
    void pingsComeBackUnchanged(Role role, LinuxPeer linux) {
        linux.withoutGaps(() -> {
            assertThat(role.start(jrxe, linux, "rping -s", "rping -c -V -v -C 10 -a %s")
                            .succeed())
                    .contains("rdma-ping-9: JKLM");
            role.start(jrxe, linux, "rping -s -S 65535", "rping -c -V -S 65535 -C 10 -a %s")
                    .succeed();
        });
    }

    @ParameterizedTest
    @EnumSource
    @AtEachMtu
    void aPersistentServerTakesOneClientAfterAnother(Role role, LinuxPeer linux) {
        linux.withoutGaps(() -> {
            Commands.Ends ends = role.start(jrxe, linux, "rping -s -P", "rping -c -V -C 3 -a %s");
            ends.client().succeeds();
            for (int i = 0; i < 2; i++) {
                role.connect(jrxe, linux, "rping -c -V -C 3 -q -a %s").succeeds();
            }
        });
    }

    @ParameterizedTest
    @EnumSource
    @AtEachMtu
    void overIpv6(Role role, LinuxPeer linux) {
        linux.withoutGaps(() -> role.start(
                        jrxe,
                        linux,
                        "rping -s -S 9000 -a ::0",
                        "rping -c -V -S 9000 -C 10 -a %s",
                        role == Role.CLIENT ? linux.address6() : linux.local6())
                .succeed());
    }

    @ParameterizedTest
    @EnumSource
    @Tag("recovery")
    void atTwoPercentLoss(Role role, LinuxPeer linux) {
        linux.losePackets(2);
        long repairs = repairs(linux);
        Commands.Ends ends = role.start(jrxe, linux, "rping -s -S 65535", "rping -c -V -S 65535 -C 25 -a %s");
        Elapsed.print("2% lost, jrxe is the " + role + ", rping", ends.client()::succeeds);
        assertThat(repairs(linux)).as("the loss was real").isGreaterThan(repairs);
    }

    @Test
    void aPortWithNoListenerIsRejectedBothWays(LinuxPeer linux) {
        Commands.Ends ends = Role.SERVER.start(jrxe, linux, "rping -s", "rping -c -p 7175 -a %s");
        assertThat(ends.client().fails()).contains("RDMA_CM_EVENT_REJECTED, error 8");
        ends.server().close();
        assertThat(Role.CLIENT.connect(jrxe, linux, "rping -c -p 7175 -a %s").fails())
                .contains(Addresses.text(linux.address()), "listen")
                .hasLineCount(1);
    }

    @Test
    void ourKilledClientConnectsAgain(LinuxPeer linux) {
        linux.start("rping -s -P");
        linux.awaitListener();
        String line = "rping -c -V -v -a " + Addresses.text(linux.address());
        killWhilePinging(jrxe.spawn(line));
        jrxe.spawn(line + " -C 3").succeeds();
    }

    @Test
    void ourKilledServerIsReachedAgain(LinuxPeer linux) {
        Program server = jrxe.spawn("rping -s -v");
        server.awaitOutput(Commands.READY);
        Program orphan = Role.SERVER.connect(jrxe, linux, "rping -c -a %s");
        killWhilePinging(server);
        Role.SERVER.start(jrxe, linux, "rping -s", "rping -c -V -C 3 -a %s").succeed();
        orphan.close();
    }

    @Test
    void aKilledLinuxClientConnectsAgain(LinuxPeer linux) {
        killWhilePinging(Role.SERVER
                .start(jrxe, linux, "rping -s -P", "rping -c -v -a %s")
                .client());
        Role.SERVER.connect(jrxe, linux, "rping -c -V -C 3 -a %s").succeeds();
    }

    @Test
    void aKilledLinuxServerIsReachedAgain(LinuxPeer linux) {
        Commands.Ends first = Role.CLIENT.start(jrxe, linux, "rping -s -v", "rping -c -a %s");
        killWhilePinging(first.server());
        assertThat(first.client().fails())
                .contains(Addresses.text(linux.address()))
                .hasLineCount(1);
        Role.CLIENT.start(jrxe, linux, "rping -s", "rping -c -V -C 3 -a %s").succeed();
    }

    @Test
    void ctrlCTellsLinux(LinuxPeer linux) {
        Program server = linux.start("rping -s");
        linux.awaitListener();
        Program client = jrxe.spawn("rping -c -v -a " + Addresses.text(linux.address()));
        client.awaitOutput("rdma-ping-3:");
        client.signal("TERM");
        server.awaitOutput("server DISCONNECT EVENT");
    }

    @ParameterizedTest
    @EnumSource
    void tsharkReadsTheWireAndOurCapture(Role role, LinuxPeer linux) throws IOException {
        Path ours = linux.sharedFolder().resolve(role + ".pcap");
        String capture = " --pcap " + ours;
        String server = "rping -s -S 20000" + (role == Role.SERVER ? capture : "");
        String client = "rping -c -S 20000 -C 3 -a %s" + (role == Role.CLIENT ? capture : "");
        Path wire = linux.capture(() -> role.start(jrxe, linux, server, client).succeed());
        for (Path file : List.of(wire, ours)) {
            assertThat(Pcap.checkedPackets(file)).isGreaterThan(50);
            assertThat(Pcap.tshark(
                            file,
                            "udp.port == 4791 && (_ws.malformed || _ws.expert.severity >= warning || !infiniband)"))
                    .isEmpty();
            assertThat(Pcap.tshark(file, "!(udp.port == 4791) && udp.payload[0] != d0"))
                    .as("only probes use another port")
                    .isEmpty();
            assertThat(Pcap.tshark(file, "infiniband"))
                    .contains(
                            "ConnectRequest", "ReadyToUse", "Write Middle", "Read Response Last", "DisconnectRequest");
        }
    }

    private static long repairs(LinuxPeer linux) {
        Map<String, Long> counters = linux.counters();
        return counters.get("out_of_seq_request") + counters.get("completer_retry_err");
    }

    private static void killWhilePinging(Program program) {
        program.awaitOutput("rdma-ping-3:");
        program.close();
    }
}
