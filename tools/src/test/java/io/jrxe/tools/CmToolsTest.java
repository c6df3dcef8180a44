package io.jrxe.tools;

import static io.jrxe.tools.Commands.PRIVATE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The programs that meet through rdma_cm, against each other. */
class CmToolsTest {
    private static final String PING = "rping -c -a localhost -V";

    @RegisterExtension
    final Commands jrxe = new Commands();

    @Test
    void rpingSendsTheTextOfTheLinuxProgram() {
        Commands.Ends ends = jrxe.cmPair("rping -s -v", PING + " -C 2 -v");
        String second = "ping data: rdma-ping-1: BCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_`abcdefghijklmnopqrs\n";
        assertThat(ends.succeed()).endsWith(second).hasLineCount(2);
        assertThat(ends.server().output()).contains("server " + second);
    }

    @Test
    void rpingNamesAPingThatIsTooLarge() {
        Commands.Ends ends = jrxe.cmPair("rping -s", PING + " -C 1 -S 65535");
        assertThat(ends.server().fails()).contains("pings have 65535 bytes and our -S is 64");
        assertThat(ends.client().fails())
                .contains("127.0.0.1:7174 left before the end")
                .hasLineCount(1);
    }

    @Test
    void aPersistentServerOutlivesItsClients() {
        Program server = jrxe.start("rping -s -P -S 5000" + PRIVATE);
        String client = PING + Commands.clientOf(server);
        jrxe.start(client + " -C 1 -S 6000").fails();
        List<Program> clients = Stream.generate(() -> jrxe.start(client + " -C 20 -S 5000"))
                .limit(3)
                .toList();
        clients.forEach(Program::succeeds);
        assertThat(server.isRunning()).isTrue();
    }

    @Test
    void aPortWithNoListenerIsNamed() {
        Commands.Ends ends = jrxe.cmPair("rping -s", PING + " -p 7175");
        assertThat(ends.client().fails())
                .contains("127.0.0.1", "7175", "listen")
                .hasLineCount(1);
    }

    @Test
    void ctrlCDisconnectsAndFinishesTheCapture(@TempDir Path folder) throws IOException {
        Path file = folder.resolve("rping.pcap");
        Program server = jrxe.start("rping -s" + PRIVATE);
        Program client = jrxe.spawn(PING + " -v --stats --pcap " + file + Commands.clientOf(server));
        client.awaitOutput("rdma-ping-3:");
        client.signal("TERM"); // A background job inherits an ignored SIGINT. The JVM treats the two alike.
        assertThat(client.fails()).contains("rping: interrupted", "sent_pkts").doesNotContain("Exception");
        server.awaitStatus();
        assertThat(server.output()).containsAnyOf("DISCONNECT EVENT", "left before the end");
        assertThat(Pcap.checkedPackets(file)).isGreaterThan(20);
    }

    @ParameterizedTest
    @CsvSource({
        "ucmatose -c 3 -C 20 -S 5000 -m, -s 127.0.0.1 -t 32 -a 15, data transfers complete",
        "ucmatose -C 0, -s 127.0.0.1, return status 0",
        "udaddy -c 3 -S 4096, -s 127.0.0.1, data transfers complete"
    })
    void messagesGoBothWays(String line, String client, String said) {
        Commands.Ends ends = jrxe.cmPair(line, line + " " + client);
        assertThat(ends.succeed()).contains(said);
        assertThat(ends.server().output()).contains(said);
    }

    @Test
    void rdmaClientGetsItsAnswer() {
        assertThat(jrxe.cmPair("rdma_server", "rdma_client").succeed())
                .isEqualTo("rdma_client: start\nrdma_client: end 0\n");
    }

    @ParameterizedTest
    @CsvSource({
        "ib_write_bw -R -q 3 -b, 65536, 30",
        "ib_read_bw --comm_rdma_cm, 65536, 10",
        "ib_send_bw -R -c UD --reversed --use-srq, 4096, 10",
        "ib_write_bw -R --write_with_imm, 65536, 10",
        "ib_send_bw -R -c UD -b -q 2, 4096, 20",
        "ib_send_lat -R -c UD, 2, 10",
        "ib_write_lat -R, 2, 10",
        "ib_atomic_lat -R, 8, 10"
    })
    void perftestDoesWithoutTcp(String program, int size, int iterations) {
        String line = program + " -n 10 --warm-up 0.05";
        assertThat(PerftestTest.rows(jrxe.cmPair(line, line + " 127.0.0.1").succeed())
                        .get(0))
                .startsWith(size, iterations);
    }

    @Test
    void reversedLetsTheServerSendOverRdmaCm() {
        String line = "ib_send_bw -R --reversed -n 50 --warm-up 0 --stats";
        Commands.Ends ends = jrxe.cmPair(line, line + " 127.0.0.1");
        assertThat(PerftestTest.counter(ends.succeed(), "sent_pkts")).isLessThan(50 * 16);
        assertThat(PerftestTest.counter(ends.server().output(), "sent_pkts")).isGreaterThan(50 * 16);
    }

    @Test
    void theDemoDoesWithoutItsUdpPortChecksItsBytesAndLeavesNoProcess() throws IOException {
        Program demo;
        try (DatagramSocket taken = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
            demo = jrxe.start("demo --seconds 0.1 --udp-port " + taken.getLocalPort());
            assertThat(demo.succeeds())
                    .contains("Warming up")
                    .containsPattern("jrxe +JDK sockets\n +SEND .* us .* us +bytes ok\n")
                    .containsPattern("WRITE .* Gb/s .* Gb/s +bytes ok\n +READ .* Gb/s .* Gb/s +bytes ok\n");
        }
        assertThat(ProcessHandle.of(
                        Long.parseLong(demo.awaitOutput("process (\\d+)").group(1))))
                .isEmpty();
    }
}
