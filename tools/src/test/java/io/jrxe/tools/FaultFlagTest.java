package io.jrxe.tools;

import static io.jrxe.tools.PerftestTest.counter;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The flags that spoil packets and switch a device's features, seen in the other end's counters. */
class FaultFlagTest {
    private static final String RUN = "ib_write_bw -n 10 -s 32K --warm-up 0 --stats --no-probes --go-back-n ";

    @RegisterExtension
    final Commands jrxe = new Commands();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                                        | --fault damage,nth=5                        | drop_bad_icrc      | 1
                                        | --fault damage,nth=5 --fault DAMAGE:nth=9   | drop_bad_icrc      | 2
            --icrc off                  | --fault damage,nth=5                        | drop_bad_icrc      | 0
            --fault damage,in,opcode=8  |                                             | drop_bad_icrc      | 1
                                        | --fault duplicate,opcode=0x07               | duplicate_request  | 1
                                        | --fault drop,opcode=0x0c                    | rcvd_pkts          | 80
            """)
    void theServerCounts(String server, String client, String counter, int count) {
        Commands.Ends ends = jrxe.pair(RUN + Objects.toString(server, ""), RUN + Objects.toString(client, ""));
        ends.succeed();
        assertThat(counter(ends.server().output(), counter)).isEqualTo(count);
    }

    @ParameterizedTest
    @ValueSource(strings = {"drop,nth=5", "drop,every=23", "delay=5ms,nth=5"})
    void aGapBringsANak(String fault) {
        assertThat(counter(jrxe.pair(RUN, RUN + "--fault " + fault).succeed(), "rcvd_seq_err"))
                .isPositive();
    }

    /** Each message is one datagram, so a PSN tells which it was. */
    @Test
    void eachRuleCountsThePacketsThatAnotherHasTaken(@TempDir Path folder) throws IOException {
        String line = "ib_send_bw -c UD -n 8 -s 8 --warm-up 0";
        Path file = folder.resolve("x.pcap");
        jrxe.pair(line, line + " --fault drop,nth=3 --fault drop,nth=4 --pcap " + file)
                .succeed();
        List<Integer> psns = Pcap.packets(file).stream()
                .map(ip -> ByteBuffer.wrap(ip).getInt(36))
                .toList();
        assertThat(psns).map(psn -> (psn - psns.get(0)) & 0xffffff).containsExactly(0, 1, 4, 5, 6, 7);
    }

    @Test
    void withoutGsoEachPacketHasItsOwnCall() {
        assertThat(counter(jrxe.pair(RUN + "--no-gro", RUN + "--no-gso").succeed(), "send_calls"))
                .isEqualTo(80);
    }
}
