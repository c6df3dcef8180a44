package io.jrxe.cma;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.provider.MethodSource;

/** Lets Jazzer write the scripts that {@link MessagePropertyTest} draws at random. */
@EnabledIfEnvironmentVariable(named = "JAZZER_FUZZ", matches = "1", disabledReason = "a ten-minute run")
class MessageFuzzTest {
    /** Long scripts to start from, since the fuzzer lengthens its inputs only slowly. */
    static Stream<byte[]> scripts() {
        return LongStream.range(0, 40).mapToObj(CmFuzzDriver::randomScript);
    }

    @MethodSource("scripts")
    @FuzzTest(maxDuration = "10m")
    void messages(byte[] script) throws InterruptedException {
        CmFuzzDriver.run(script == null ? new byte[0] : script);
    }
}
