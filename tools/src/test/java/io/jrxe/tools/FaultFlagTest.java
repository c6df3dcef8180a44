package io.jrxe.tools;

import static io.jrxe.tools.PerftestTest.counter;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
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

    @Test
    void withoutGsoEachPacketHasItsOwnCall() {
        assertThat(counter(jrxe.pair(RUN + "--no-gro", RUN + "--no-gso").succeed(), "send_calls"))
                .isEqualTo(80);
    }
}
