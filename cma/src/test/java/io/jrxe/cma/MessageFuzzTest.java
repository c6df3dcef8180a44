package io.jrxe.cma;

import com.code_intelligence.jazzer.junit.FuzzTest;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** Lets Jazzer write the scripts that {@link MessagePropertyTest} draws at random. */
@EnabledIfEnvironmentVariable(named = "JAZZER_FUZZ", matches = "1", disabledReason = "a ten-minute run")
class MessageFuzzTest {
    @FuzzTest(maxDuration = "10m")
    void messages(byte[] script) throws InterruptedException {
        Ordeal.run(script == null ? new byte[0] : script);
    }
}
