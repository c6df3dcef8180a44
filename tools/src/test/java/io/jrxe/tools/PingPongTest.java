package io.jrxe.tools;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PingPongTest {
    @RegisterExtension
    final Commands jrxe = new Commands();

    @ParameterizedTest
    @CsvSource({
        "ibv_rc_pingpong -n 20 -s 4097 -c -g 1 -d rxe0, 163880",
        "ibv_rc_pingpong -n 20 -s 64K -m 4096 -e -r 1, 2621440",
        "ibv_uc_pingpong -n 20 -c, 163840",
        "ibv_ud_pingpong -n 20 -c, 40960",
        "ibv_srq_pingpong -n 20 -q 7 -c, 163840"
    })
    void bothEndsCountTheBytes(String line, int bytes) {
        Commands.Ends ends = jrxe.pair(line, line);
        assertThat(ends.succeed())
                .containsPattern("  remote address: LID 0x\\w{4}, QPN 0x\\w{6}, PSN 0x\\w{6}, GID ::ffff:127.0.0.1\n")
                .containsPattern("\n" + bytes + " bytes in [\\d.]+ seconds = [\\d.]+ Mbit/sec\n20 iters in ");
        assertThat(ends.server().output()).contains("\n" + bytes + " bytes in ");
    }

    @Test
    void theCheckSeesBytesThatTheClientDidNotMark() {
        Commands.Ends ends = jrxe.pair("ibv_rc_pingpong -n 5 -c", "ibv_rc_pingpong -n 5");
        assertThat(ends.server().fails()).contains("invalid data in page 0");
    }

    @Test
    void differentNumbersOfQueuePairsAreNamed() {
        Commands.Ends ends = jrxe.pair("ibv_srq_pingpong -q 2", "ibv_srq_pingpong -q 3");
        assertThat(ends.server().fails()).contains("has 3 queue pairs and we have 2");
        assertThat(ends.client().fails()).contains("left before the end");
    }

    @Test
    void aMessageThatIsTooLongFailsBothEnds() {
        Commands.Ends ends = jrxe.pair("ibv_rc_pingpong -s 100", "ibv_rc_pingpong -s 200");
        assertThat(ends.server().fails()).contains("IBV_WC_LOC_LEN_ERR");
        assertThat(ends.client().fails()).contains("IBV_WC_REM_INV_REQ_ERR");
    }
}
