package io.jrxe.tools.linux;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.tools.Commands;
import io.jrxe.tools.Pcap;
import io.jrxe.tools.common.Addresses;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

@AgainstLinux
class PerftestLinuxTest {
    @RegisterExtension
    final Commands jrxe = new Commands();

    @ParameterizedTest
    @EnumSource
    @AtEachMtu
    void batchesOfWritesArriveInOrder(Role role, LinuxPeer linux) {
        linux.withoutGaps(() -> {
            Commands.Ends ends = role.start(jrxe, linux, "ib_write_bw -F -n 20");
            String result = ends.succeed()
                    .lines()
                    .filter(line -> line.startsWith(" 65536 "))
                    .findFirst()
                    .orElseThrow();
            assertThat(ends.server().output())
                    .contains(result, "Mtu             : " + (linux.linkMtu() == 9000 ? 4096 : 1024));
        });
    }

    @ParameterizedTest
    @CsvSource({
        "ib_send_bw, 65536, 10",
        "ib_read_bw, 65536, 10",
        "ib_atomic_bw, 8, 10",
        "ib_send_lat, 2, 10",
        "ib_write_lat, 2, 10",
        "ib_read_lat, 2, 10",
        "ib_atomic_lat -A CMP_AND_SWAP, 8, 10",
        "ib_send_bw -b -q 2, 65536, 20",
        "ib_write_bw -b -q 2 -s 64 -l 5, 64, 20",
        "ib_read_bw -b -q 2, 65536, 20",
        "ib_atomic_bw -b -q 2, 8, 20",
        "ib_send_bw -c UD -q 2, 4096, 20",
        "ib_send_lat -c UD -a -m 256, 256, 10",
        "ib_send_bw -R -q 2, 65536, 20",
        "ib_write_bw -R -b, 65536, 10",
        "ib_read_bw -R -q 2, 65536, 20",
        "ib_atomic_bw -R, 8, 10",
        "ib_send_lat -R, 2, 10",
        "ib_write_lat -R, 2, 10",
        "ib_read_lat -R, 2, 10",
        "ib_atomic_lat -R, 8, 10",
        "ib_send_bw -R -c UD, 4096, 10",
        "ib_send_lat -R -c UD, 2, 10",
        "ib_write_bw -c UC --reversed -s 8K, 8192, 10",
        "ib_send_bw -r 4 --recv_post_list 2, 65536, 10",
        "ib_write_bw -q 2 --mr_per_qp, 65536, 20",
        "ib_read_bw -b -q 2 --mr_per_qp --report-both, 65536, 20",
        "ib_write_bw --comm_rdma_cm, 65536, 10"
    })
    void inBothRoles(String program, int size, int iterations, LinuxPeer linux) {
        for (Role role : Role.values()) {
            assertThat(role.start(jrxe, linux, program + " -F -n 10").succeed())
                    .containsPattern("\n " + size + " +" + iterations + " ");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "ib_send_bw, 65536",
        "ib_read_lat -R, 2",
        "ib_write_bw --write_with_imm, 65536",
        "ib_write_bw --write_with_imm -R -b, 65536",
        "ib_write_lat --write_with_imm, 2"
    })
    void aNewerReleaseInBothRoles(String program, int size, LinuxPeer linux) {
        linux.preferNewerPerftest();
        inBothRoles(program, size, 10, linux);
    }

    @ParameterizedTest
    @EnumSource
    void theAddressOptionsReachTheWire(Role role, LinuxPeer linux) throws IOException {
        linux.preferNewerPerftest();
        // Linux's program takes a hop limit only for raw Ethernet, and a source address only for IPv4.
        String theirs = "ib_write_bw -F -n 10 -s 64 --ipv6 --ipv6-addr -x 2";
        String ours = theirs + " --hop_limit 9 --bind_source_ip " + Addresses.text(linux.local6());
        Path file = linux.capture(() -> (role == Role.SERVER
                        ? role.start(jrxe, linux, ours, theirs + " %s", linux.local6())
                        : role.start(jrxe, linux, theirs, ours + " %s", linux.address6()))
                .succeed());
        assertThat(Pcap.tshark(file, "ipv6.src == " + Addresses.text(linux.local6()), "-Tfields", "-e", "ipv6.hlim")
                        .lines())
                .containsOnly("9");
    }

    @ParameterizedTest
    @EnumSource
    void anEndlessRunGoesOnReporting(Role role, LinuxPeer linux) {
        role.start(jrxe, linux, "ib_write_bw -F -s 1K -t 4 --run_infinitely -D 1")
                .client()
                .awaitOutput("(\n 1024 +[1-9].*){2}");
    }

    @Test
    void aPacketThatTheFlagDropsBringsRxesNakAndOurResend(LinuxPeer linux) throws IOException {
        Path ours = linux.sharedFolder().resolve("drop.pcap");
        String line = "ib_write_bw -F -n 5 -t 1 -s 32K";
        Path wire = linux.capture(() -> Role.CLIENT
                .start(jrxe, linux, line, line + " --fault drop,nth=6 --no-probes --pcap " + ours + " %s")
                .succeed());
        for (Path file : List.of(wire, ours)) {
            List<String> packets = Pcap.tshark(
                            file,
                            "infiniband",
                            "-Tfields",
                            "-e",
                            "infiniband.bth.psn",
                            "-e",
                            "infiniband.aeth.syndrome")
                    .lines()
                    .toList();
            int lost = (Integer.parseInt(packets.get(0).strip()) + 5) & 0xffffff;
            String request = lost + "\t";
            String nak = request + 0x60;
            assertThat(packets.subList(0, packets.indexOf(nak))).doesNotContain(request);
            assertThat(packets).containsSubsequence(nak, request);
            assertThat(Pcap.checkedPackets(file)).isGreaterThan(40);
        }
    }

    @ParameterizedTest
    @EnumSource
    void eachEndStopsByItsOwnClock(Role role, LinuxPeer linux) {
        assertThat(role.start(jrxe, linux, "ib_send_bw -s 8K -t 4 -F -D 2").succeed())
                .containsPattern("\n 8192 +[1-9]");
    }

    @Test
    @AtEachMtu
    void batchesOverIpv6(LinuxPeer linux) {
        String line = "ib_write_bw -F -n 10 -x 2";
        String client = line + " --device " + linux.local6().getHostAddress() + " %s";
        linux.withoutGaps(() -> Role.CLIENT.start(jrxe, linux, line, client).succeed());
    }

    @Test
    void aUdpPortThatLinuxCannotReachIsNamed(LinuxPeer linux) {
        Commands.Ends ends = Role.SERVER.start(jrxe, linux, "ib_read_lat --udp-port 4792", "ib_read_lat %s");
        assertThat(ends.server().fails()).contains("sends only to UDP port 4791");
    }
}
