package io.jrxe.tools;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32;

/** Reads a pcap file, and checks ICRCs the slow and obvious way, with none of the product's code. tshark does not. */
public final class Pcap {
    private static final int ETHERNET = 1;
    private static final int PROBE = 0xD0;
    private static final int[] IPV4_MASKED = {1, 8, 10, 11, 26, 27, 32};
    private static final int[] IPV6_MASKED = {1, 2, 3, 7, 46, 47, 52};

    private Pcap() {}

    /** Returns how many packets the file has. */
    public static int checkedPackets(Path file) throws IOException {
        int count = 0;
        for (byte[] ip : packets(file)) {
            checkIcrc(ip, ++count);
        }
        return count;
    }

    /** Each packet from its IP header on. */
    public static List<byte[]> packets(Path file) throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file));
        bytes.order(bytes.get(0) == (byte) 0xa1 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
        int linkHeader = bytes.getInt(20) == ETHERNET ? 14 : 0;
        List<byte[]> packets = new ArrayList<>();
        for (int at = 24; at < bytes.limit(); at += 16 + bytes.getInt(at + 8)) {
            packets.add(Arrays.copyOfRange(bytes.array(), at + 16 + linkHeader, at + 16 + bytes.getInt(at + 8)));
        }
        return packets;
    }

    /** What Wireshark shows of the packets that pass a display filter. */
    public static String tshark(Path file, String filter, String... options) {
        List<String> command = new ArrayList<>(List.of("tshark", "-n", "-r", file.toString(), "-Y", filter));
        command.addAll(List.of(options));
        return Program.spawn(command).succeeds();
    }

    private static void checkIcrc(byte[] ip, int number) {
        boolean ipv6 = ip[0] >> 4 == 6;
        int udp = ipv6 ? 40 : 20;
        if (Byte.toUnsignedInt(ip[udp + 8]) == PROBE) {
            checkIcrc(asFlow(ip, udp), true, number);
        } else {
            checkIcrc(ip, ipv6, number);
        }
    }

    /** The packet behind the IPv6 header that a flow's ICRC covers, whose addresses and ports are 0. */
    private static byte[] asFlow(byte[] ip, int udp) {
        int length = ip.length - udp;
        return ByteBuffer.allocate(40 + length)
                .put(0, (byte) 0x60)
                .putShort(4, (short) length)
                .put(6, (byte) 17)
                .put(44, ip, udp + 4, length - 4)
                .array();
    }

    private static void checkIcrc(byte[] ip, boolean ipv6, int number) {
        for (int offset : ipv6 ? IPV6_MASKED : IPV4_MASKED) {
            ip[offset] = -1;
        }
        ip[0] |= (byte) (ipv6 ? 0x0f : 0);
        CRC32 crc = new CRC32();
        crc.update(new byte[] {-1, -1, -1, -1, -1, -1, -1, -1});
        crc.update(ip, 0, ip.length - 4);
        assertThat(ByteBuffer.wrap(ip).order(ByteOrder.LITTLE_ENDIAN).getInt(ip.length - 4))
                .as("the ICRC of packet %d", number)
                .isEqualTo((int) crc.getValue());
    }
}
