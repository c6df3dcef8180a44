package io.jrxe.tools;

import static io.jrxe.tools.Commands.PRIVATE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;

/** Help, and the one line that each mistake gets. */
class CommandLineTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    @RegisterExtension
    final Commands jrxe = new Commands();

    static Stream<String> names() {
        return Catalog.ENTRIES.stream().map(Catalog.Entry::name);
    }

    @ParameterizedTest
    @MethodSource("names")
    void everyCommandHasTheCommonOptionsAndAnExampleThatParses(String name) {
        assertThat(jrxe.start("--help").succeeds()).contains("  " + name + " ");
        assertThat(jrxe.start(name + " --help").succeeds())
                .startsWith("Usage: jrxe " + name)
                .contains("--device", "--udp-port", "--socket-buffer", "--pcap", "--stats", "Example:\n  jrxe ");
        for (String example : Catalog.find(name).example()) {
            String[] words = example.split(" ", -1);
            new CommandLine(Catalog.find(words[0]).tool().get())
                    .parseArgs(Stream.of(words).skip(1).toArray(String[]::new));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ib_wirte_bw                         | there is no command 'ib_wirte_bw'
            ib_write_bw --use_cuda=0            | the option --use_cuda=0 is not supported
            ibv_rc_pingpong --odp               | the option --odp is not supported
            ibv_ud_pingpong -m 1024             | the option -m is not supported
            ib_write_bw one two                 | 'two' is unexpected
            ib_write_bw -c XRC                  | XRC
            ib_write_bw -s 2G                   | sizes must be under 2G
            ib_write_bw -s big                  | 'big' is not a size
            ib_write_bw -n 4                    | -n must be from 5
            ib_write_bw -m 1500                 | MTU 1500 is not
            ib_write_bw -e                      | -e does not apply to WRITE
            ib_write_bw -n 100 -l 64            | -n must be a multiple of -l
            ib_write_bw -D 2 -f 1               | -f must be from 0 to 0
            ib_read_bw -c UC                    | -c UC is for SEND and WRITE
            ib_send_lat -q 2                    | are for bandwidth tests
            ib_atomic_bw -a                     | an atomic has 8 bytes
            rping -a localhost                  | give -s to be the server
            rping -c                            | a client needs -a
            rping -s -S 22                      | -S must be from 23 to 65535
            rping -s -a 203.0.113.77            | 203.0.113.77
            udaddy -p 0x2                       | -p 0x2 is not supported
            mckey -m 127.0.0.1                  | is not a multicast address
            ib_send_bw --udp-port 70000         | --udp-port must be from 0 to 65535
            ib_send_bw --socket-buffer 1K       | socket buffer
            ib_send_bw --pcap /no/such/x.pcap   | cannot write /no/such/x.pcap: no such folder
            ib_send_bw --device 203.0.113.77    | 203.0.113.77
            ib_send_bw [::1]:18515              | give the port with -p
            """)
    void aMistakeGetsOneLine(String line, String cause) {
        assertThat(jrxe.start(line).fails()).contains(cause).hasLineCount(1);
    }

    @Test
    void aTakenUdpPortIsNamed() throws IOException {
        try (DatagramSocket taken = new DatagramSocket(0, LOOPBACK)) {
            assertThat(jrxe.start("ibv_rc_pingpong --device localhost --udp-port " + taken.getLocalPort())
                            .fails())
                    .contains("127.0.0.1", String.valueOf(taken.getLocalPort()))
                    .hasLineCount(1);
            assertThat(jrxe.start("ibv_devinfo -d 127.0.0.1 --udp-port " + taken.getLocalPort())
                            .succeeds())
                    .contains("hca_id:\t127.0.0.1\n", taken.getLocalPort() + " (taken)", "advice:\tUDP port ");
        }
    }

    @Test
    void aTakenTcpPortIsNamed() throws IOException {
        try (ServerSocket taken = new ServerSocket(0, 1, LOOPBACK)) {
            assertThat(jrxe.start("ib_write_bw -p " + taken.getLocalPort() + PRIVATE)
                            .fails())
                    .contains("cannot listen on TCP port " + taken.getLocalPort() + " of 127.0.0.1")
                    .hasLineCount(1);
        }
    }

    @Test
    void aMissingListenerIsNamed() {
        int port = Commands.freeTcpPort();
        assertThat(jrxe.start("ib_write_bw localhost -p " + port).fails())
                .contains("cannot connect to 127.0.0.1:" + port, "refused")
                .hasLineCount(1);
    }

    @Test
    void devinfoTellsWhatADeviceGot() {
        assertThat(jrxe.start("ibv_devinfo -v --socket-buffer 64K" + PRIVATE).succeeds())
                .contains("\t\t\tactive_mtu:\t\t4096 (5)\n", "PORT_ACTIVE", "\tgso:", "\tgro:", "\tmax_qp:")
                .containsPattern("socket_buffer:\t+(65536|131072)\n");
    }
}
