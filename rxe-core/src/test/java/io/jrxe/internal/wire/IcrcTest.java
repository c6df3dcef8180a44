package io.jrxe.internal.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.jrxe.testing.Captured;
import io.jrxe.testing.Frame;
import io.jrxe.testing.Side;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class IcrcTest {
    private static final String SEND_ABC = "c00012b7001c0000 0410ffff0000001180123456 61626300";
    private static final int VARIANT_BTH_BYTE = 4;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "45000030000040004011b6b9c0000201c0000202" + SEND_ABC + "6e64550a",
                "60000000001c1140 20010db8000000000000000000000001 20010db8000000000000000000000002" + SEND_ABC
                        + "9a6b62e7"
            })
    void knownVectorsAreReproduced(String hex) throws IOException {
        Captured vector = new Captured(HexFormat.of().parseHex(hex.replace(" ", "")));
        assertThat(seal(vector, 0)).isEqualTo(vector.payload()).isEqualTo(vector.sealedPayload());
    }

    @Test
    void packetsOfLinuxPassUntilAnyCoveredBitIsFlipped() throws IOException {
        assertThat(checkAll(Path.of("src/test/resources/captures"))).isEqualTo(498);
    }

    /** Others own these frames, so they are not in the project. {@code -Djrxe.captures} names a folder of pcap files. */
    @Test
    void soDoPacketsOfNics() throws IOException {
        Path folder = Path.of(System.getProperty("jrxe.captures", "../../shared/captures/hardware"));
        assumeTrue(Files.isDirectory(folder), "there are no captures in " + folder);
        assertThat(checkAll(folder)).isPositive();
    }

    @Test
    void noSingleBitErrorPassesAtAnyDistanceFromTheId() throws IOException {
        assertNoFlipPasses(
                ipv4(0x4000, PacketLayout.MAX_PACKET),
                ipv4(0x4000, PacketLayout.MAX_PACKET).sealedPayload());
    }

    @Test
    void eachPlaceInABatchIsSealedForItsOwnId() throws IOException {
        for (int id = 0; id < Icrc.MAX_IDS; id++) {
            Captured packet = ipv4(id << 16 | 0x4000, 16 + 4 * id);
            assertThat(seal(packet, id)).isEqualTo(packet.sealedPayload());
        }
    }

    @Test
    void theIdIsRecoveredAtEveryLength() throws IOException {
        for (int length = 16; length <= PacketLayout.MAX_PACKET; length++) {
            Captured packet = ipv4((length * 40503) << 16 | 0x4000, length);
            assertThat(check(packet, packet.sealedPayload(), false)).isEqualTo(packet.idAndFlags());
        }
    }

    @ParameterizedTest
    @CsvSource({
        "0x00000000, true, true",
        "0x12344000, true, true",
        "0x12340000, false, true",
        "0x12342000, false, false"
    })
    void anIdWithoutDontFragmentPassesOnlyWhenRelaxed(int idAndFlags, boolean strictly, boolean relaxed)
            throws IOException {
        Captured packet = ipv4(idAndFlags, 64);
        assertThat(check(packet, packet.sealedPayload(), false)).isEqualTo(strictly ? idAndFlags : Icrc.INVALID);
        assertThat(check(packet, packet.sealedPayload(), true)).isEqualTo(relaxed ? idAndFlags : Icrc.INVALID);
    }

    private static int checkAll(Path folder) throws IOException {
        List<Captured> packets = new ArrayList<>();
        try (Stream<Path> files = Files.list(folder)) {
            for (Path file : files.filter(it -> it.toString().endsWith(".pcap")).toList()) {
                packets.addAll(Captured.read(file, 4791));
            }
        }
        for (Captured captured : packets) {
            byte[] bytes = captured.payload();
            Packet packet = new Packet(ByteBuffer.wrap(bytes));
            Frame frame = Frame.decode(bytes);
            assertThat(packet.wrap(0, bytes.length) && packet.inDefaultPartition())
                    .isTrue();
            assertThat(List.of(packet.psn(), packet.payloadLength(), packet.ackRequested()))
                    .isEqualTo(List.of(frame.psn, frame.payload.length, frame.ackRequest));
            assertThat(check(captured, bytes, false)).isEqualTo(captured.idAndFlags());
            assertNoFlipPasses(captured, bytes);
        }
        return packets.size();
    }

    private static void assertNoFlipPasses(Captured packet, byte[] bytes) throws IOException {
        Icrc icrc = new Icrc(ByteBuffer.wrap(bytes));
        UdpAddress source = UdpAddress.of(packet.source());
        UdpAddress destination = UdpAddress.of(packet.destination());
        IntStream unnoticed = IntStream.range(0, bytes.length * 8).filter(bit -> {
            bytes[bit / 8] ^= (byte) (1 << bit % 8);
            int verdict = icrc.check(0, bytes.length, source, destination, 0, false);
            bytes[bit / 8] ^= (byte) (1 << bit % 8);
            return verdict != Icrc.INVALID;
        });
        assertThat(unnoticed.map(bit -> bit / 8)).hasSize(8).containsOnly(VARIANT_BTH_BYTE);
    }

    private static int check(Captured packet, byte[] bytes, boolean relaxed) throws IOException {
        return new Icrc(ByteBuffer.wrap(bytes))
                .check(
                        0,
                        bytes.length,
                        UdpAddress.of(packet.source()),
                        UdpAddress.of(packet.destination()),
                        0,
                        relaxed);
    }

    private static byte[] seal(Captured packet, int id) throws IOException {
        byte[] bytes = packet.payload();
        Arrays.fill(bytes, bytes.length - 4, bytes.length, (byte) 0);
        new Icrc(ByteBuffer.wrap(bytes))
                .seal(0, bytes.length, UdpAddress.of(packet.source()), UdpAddress.of(packet.destination()), id);
        return bytes;
    }

    /** Noise, with the header fields that matter set. */
    private static Captured ipv4(int idAndFlags, int length) {
        byte[] bytes = Side.noise(length, 28 + length);
        ByteBuffer.wrap(bytes)
                .put(0, (byte) 0x45)
                .putShort(2, (short) bytes.length)
                .putInt(4, idAndFlags)
                .put(9, (byte) 17)
                .putShort(24, (short) (8 + length));
        return new Captured(bytes);
    }
}
