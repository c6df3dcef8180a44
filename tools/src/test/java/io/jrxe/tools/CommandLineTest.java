package io.jrxe.tools;

import static io.jrxe.tools.Commands.PRIVATE;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.tools.common.Tool;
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
        String help = jrxe.start(name + " --help").succeeds();
        assertThat(help).startsWith("Usage: jrxe " + name).contains("Example:\n  jrxe ");
        if (Catalog.find(name).tool().get() instanceof Tool) {
            assertThat(help).contains("--device", "--udp-port", "--pcap", "--stats", "--fault", "--no-gso", "--icrc");
        }
        for (String example : Catalog.find(name).example()) {
            String[] words = example.split(" ", -1);
            Catalog.Entry entry = Catalog.find(words[0]);
            entry.parser(entry.tool().get()).parseArgs(Stream.of(words).skip(1).toArray(String[]::new));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ib_wirte_bw                           | 2 | there is no command 'ib_wirte_bw'
            ib_write_bw --use_cuda=0              | 2 | the option --use_cuda is not supported: it has no GPU
            ib_write_bw --rate_limit 10           | 2 | the option --rate_limit is not supported: it has no rate limiter
            ibv_ud_pingpong -m 1024               | 2 | there is no option -m
            ib_write_bw --report                  | 2 | is not unique
            ib_write_bw one two                   | 2 | 'two' is unexpected
            ib_write_bw -c XRC                    | 2 | XRC is not supported
            ib_write_bw -s 2G                     | 2 | sizes must be under 2G
            ib_write_bw -s big                    | 2 | 'big' is not a size
            ib_write_bw -n 4                      | 2 | -n must be from 5
            ib_write_bw -n 09                     | 2 | no octal number
            ib_write_bw -T 0x100                  | 2 | -T must be from 0 to 255, not 256
            ib_write_bw -m 1500                   | 2 | MTU 1500 is not
            ib_write_bw -e                        | 1 | -e does not apply to WRITE
            ib_write_bw -n 100 -l 64              | 1 | -n must be a multiple of -l
            ib_write_bw -D 2 -f 1                 | 2 | -f must be from 0 to 0
            ib_read_bw -c UC                      | 1 | -c UC is for SEND and WRITE
            ib_send_lat -q 2                      | 1 | are for bandwidth tests
            ib_atomic_bw -a                       | 1 | an atomic has 8 bytes
            rping -a localhost                    | 1 | give -s to be the server
            rping -c                              | 1 | a client needs -a
            rping -s -S 22                        | 2 | -S must be from 23 to 65535
            rping -s -a 203.0.113.77              | 1 | 203.0.113.77
            udaddy -p 0x2                         | 2 | -p 0x2 is not supported
            mckey -m 127.0.0.1                    | 1 | is not a multicast address
            ib_send_bw --udp-port 70000           | 2 | --udp-port must be from 0 to 65535
            ib_send_bw --socket-buffer 1K         | 2 | socket buffer
            ib_send_bw --pcap /no/such/x.pcap     | 1 | cannot write /no/such/x.pcap: no such folder
            ib_send_bw --device 203.0.113.77      | 1 | 203.0.113.77
            ib_send_bw [::1]:18515                | 1 | give the port with -p
            ib_send_bw --fault lose               | 2 | 'lose' is no fault
            ib_send_bw --fault drop,psn=0x1000000 | 2 | psn must be from 0 to 16777215
            ib_send_bw --fault delay=3            | 2 | '3' is not a time
            rdma link add                         | 2 | 'link' is not supported
            rdma resource show qp pid 1           | 1 | process 1 is no JVM
            """)
    void aMistakeGetsOneLine(String line, int status, String cause) {
        Program program = jrxe.start(line);
        assertThat(program.fails()).contains(cause).hasLineCount(1);
        assertThat(program.awaitStatus()).isEqualTo(status);
    }

    @Test
    void ibvDevicesListsTheAddresses() {
        assertThat(jrxe.start("ibv_devices").succeeds())
                .containsPattern("node GUID\n.*\n(.*\n)* +127.0.0.1 +\t\\p{XDigit}{16}\n");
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
