package io.jrxe.tools.perftest;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.util.List;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.provider.MethodSource;

/** Ten minutes of Jazzer, from the seeds that {@link HandshakeTest} replays in every build. */
@EnabledIfEnvironmentVariable(named = "JAZZER_FUZZ", matches = "1")
class HandshakeFuzzTest {
    static List<byte[]> seeds() {
        return Handshakes.validClients();
    }

    @MethodSource("seeds")
    @FuzzTest(maxDuration = "10m")
    void anyBytesEndInSuccessOrOneLine(byte[] bytes) throws InterruptedException {
        assertThat(Handshakes.play(bytes == null ? new byte[0] : bytes)).isLessThan(2);
    }
}
