package io.jrxe.transport;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.jrxe.testing.Side;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.provider.MethodSource;

/** Ten minutes of Jazzer against a {@link PacketFuzzTarget}. {@link HostilePeerTest} plays random inputs in every build. */
@EnabledIfEnvironmentVariable(named = "JAZZER_FUZZ", matches = "1")
class PacketFuzzTest {
    static Stream<byte[]> seeds() {
        return IntStream.range(0, 20).mapToObj(seed -> Side.noise(seed, 300));
    }

    @MethodSource("seeds")
    @FuzzTest(maxDuration = "10m")
    void noPacketEscapesItsGrant(byte[] data) {
        PacketFuzzTarget.suffer(data == null ? new byte[0] : data);
    }
}
