package io.jrxe.tools;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RstreamTest {
    @RegisterExtension
    final Commands jrxe = new Commands();

    @Test
    void aCustomTestPrintsItsLineAtBothEnds() {
        String line = "rstream -T verify -T b -S 1536K -C 3 -I 2";
        Commands.Ends ends = jrxe.cmPair(line, line + " -s 127.0.0.1");

        for (String output : List.of(ends.succeed(), ends.server().output())) {
            assertThat(output)
                    .contains("name      bytes   xfers   iters   total       time     Gb/sec    usec/xfer\n")
                    .containsPattern("\ncustom    1.5m    3       2       18m      +[\\d.]+s +[\\d.]+ +[\\d.]+\n");
        }
    }

    @Test
    @Tag("long")
    void theDefaultTableTakesTwoConnections() {
        assertThat(jrxe.cmPair("rstream", "rstream -s 127.0.0.1")
                        .succeed()
                        .lines()
                        .skip(1)
                        .map(line -> line.substring(0, 42).strip()))
                .containsExactly(
                        "64_lat    64      1       100k    12m",
                        "4k_lat    4k      1       10k     78m",
                        "64k_lat   64k     1       1k      125m",
                        "1m_lat    1m      1       100     200m",
                        "64_bw     64      100k    1       12m",
                        "4k_bw     4k      10k     1       78m",
                        "64k_bw    64k     1k      1       125m",
                        "1m_bw     1m      100     1       200m");
    }

    @Test
    void overTcp() {
        String line = "rstream -T s -T v -C 10 -b 127.0.0.1 -p " + Commands.freeTcpPort();

        assertThat(new Commands.Ends(jrxe.serve(line), jrxe.start(line + " -s 127.0.0.1")).succeed())
                .contains("custom    1000    10      1       19k");
    }

    @Test
    @Tag("long")
    void endsWithDifferentOptionsSaySo() {
        Commands.Ends ends = jrxe.cmPair("rstream -C 1 -I 1", "rstream -C 1 -I 2 -s 127.0.0.1");

        assertThat(ends.client().fails()).containsPattern("left before the end|Broken pipe");
    }

    @Test
    void wrongBytesAreFoundByTheirPlace() throws IOException {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Program client = jrxe.start("rstream -T s -T v -C 1 -s 127.0.0.1 -p " + server.getLocalPort());
            try (Socket peer = server.accept()) {
                peer.getOutputStream().write(new byte[] {0, 1, 2, 4});

                assertThat(client.fails()).contains("data verification failed byte 3");
            }
        }
    }
}
