package io.jrxe.internal.wire;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.util.NetUtil;
import java.nio.ByteBuffer;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

@ParameterizedClass
@CsvSource({"10.0.0.1, 10.0.0.2", "fd00::1, fd00::2"})
class BatchCheckTest {
    private static final int SIZE = 96;
    private static final int LENGTH = 5 * SIZE + 20;
    private static final int VARIANT_BTH_BYTE = 4;

    private final Random random = new Random(1);
    private final ByteBuffer batch = ByteBuffer.allocate(LENGTH);
    private final BatchCheck check = new BatchCheck(batch);
    private final UdpAddress source;
    private final UdpAddress destination;

    BatchCheckTest(String source, String destination) {
        this.source = new UdpAddress(NetUtil.createInetAddressFromIpAddressString(source), 49152);
        this.destination = new UdpAddress(NetUtil.createInetAddressFromIpAddressString(destination), 4791);
    }

    @BeforeEach
    void learnOneBatch() {
        fillAndSeal(LENGTH);
        assertThat(passes(LENGTH)).isFalse();
        check.learn();
    }

    @Test
    void anySoundBatchOfThatShapePasses() {
        for (int i = 0; i < 100; i++) {
            fillAndSeal(LENGTH);
            assertThat(passes(LENGTH)).isTrue();
        }
    }

    @Test
    void noFlippedBitPasses() {
        for (int bit = 0; bit < LENGTH * Byte.SIZE; bit++) {
            flip(bit);
            assertThat(passes(LENGTH)).as("bit %d", bit).isFalse();
            flip(bit);
        }
    }

    @Test
    void theSameFlipInTwoPacketsDoesNotCancel() {
        flip(200);
        flip(200 + SIZE * Byte.SIZE);
        assertThat(passes(LENGTH)).isFalse();
    }

    @Test
    void theSameBytesDoNotPassInAnotherFlowOrCut() {
        assertThat(check.passes(LENGTH, SIZE, destination, destination)).isFalse();
        assertThat(check.passes(LENGTH, SIZE, source, source)).isFalse();
        assertThat(check.passes(LENGTH, SIZE + 4, source, destination)).isFalse();
        assertThat(passes(LENGTH)).isTrue();
    }

    @Test
    void severalShapesAreKept() {
        fillAndSeal(2 * SIZE);
        assertThat(passes(2 * SIZE)).isFalse();
        check.learn();

        for (int length : new int[] {LENGTH, 2 * SIZE}) {
            fillAndSeal(length);
            assertThat(passes(length)).isTrue();
        }
    }

    private void fillAndSeal(int length) {
        random.nextBytes(batch.array());
        for (int at = 0; at < length; at += SIZE) {
            batch.put(at + VARIANT_BTH_BYTE, (byte) 0);
        }
        new Icrc(batch).sealBatch(0, length, SIZE, source, destination);
    }

    private boolean passes(int length) {
        return check.passes(length, SIZE, source, destination);
    }

    private void flip(int bit) {
        batch.array()[bit / Byte.SIZE] ^= (byte) (1 << (bit % Byte.SIZE));
    }
}
