package io.jrxe.netty;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.provider.MethodSource;

/** Lets Jazzer write the scripts that {@link BadPeerTest} draws at random. */
@EnabledIfEnvironmentVariable(named = "JAZZER_FUZZ", matches = "1", disabledReason = "a ten-minute run")
class BadPeerFuzzTest {
    static Stream<byte[]> scripts() {
        return LongStream.range(0, 40).mapToObj(BadPeerScript::random);
    }

    @MethodSource("scripts")
    @FuzzTest(maxDuration = "10m")
    void deeds(byte[] script) {
        BadPeerScript.run(script == null ? new byte[0] : script);
    }
}
