package io.jrxe.testing;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32;

/** A UDP packet with its IP header, and the ICRC rule in its plainest form, to judge the product's by. */
public final class Captured {
    private final ByteBuffer ip;
    private final boolean ipv4;
    private final int udp;

    public Captured(byte[] ipPacket) {
        ip = ByteBuffer.wrap(ipPacket);
        ipv4 = ipPacket[0] >> 4 == 4;
        udp = ipv4 ? 20 : 40;
    }

    /** The packets to a UDP port in a pcap file of Ethernet frames. */
    public static List<Captured> read(Path pcap, int port) throws IOException {
        ByteBuffer file = ByteBuffer.wrap(Files.readAllBytes(pcap));
        file.order(file.get(0) == (byte) 0xA1 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
        List<Captured> packets = new ArrayList<>();
        for (file.position(24); file.hasRemaining(); ) {
            byte[] frame = new byte[file.getInt(file.position() + 8)];
            file.position(file.position() + 16).get(frame);
            ByteBuffer fields = ByteBuffer.wrap(frame);
            int start = fields.getChar(12) == 0x8100 ? 18 : 14; // a VLAN tag
            int type = fields.getChar(start - 2);
            if ((type == 0x0800 && frame[start + 9] == 17) || (type == 0x86DD && frame[start + 6] == 17)) {
                packets.add(new Captured(Arrays.copyOfRange(frame, start, frame.length)));
            }
        }
        packets.removeIf(packet -> packet.ip.getChar(packet.udp + 2) != port);
        return packets;
    }

    public InetSocketAddress source() throws IOException {
        return address(ipv4 ? 12 : 8, udp);
    }

    public InetSocketAddress destination() throws IOException {
        return address(ipv4 ? 16 : 24, udp + 2);
    }

    /** The IPv4 id and flags; for IPv6, what the product reports in their place. */
    public int idAndFlags() {
        return ipv4 ? ip.getInt(4) : 0x4000;
    }

    /** From the BTH to the ICRC. */
    public byte[] payload() {
        return copy(udp + 8, ip.getChar(udp + 4) - 8);
    }

    /** The payload with the ICRC that it ought to have. */
    public byte[] sealedPayload() {
        byte[] masked = copy(0, udp + ip.getChar(udp + 4) - 4);
        masked[0] |= (byte) (ipv4 ? 0 : 0x0F);
        for (int variant : ipv4 ? new int[] {1, 8, 10, 11, 26, 27, 32} : new int[] {1, 2, 3, 7, 46, 47, 52}) {
            masked[variant] = -1;
        }
        CRC32 crc = new CRC32();
        crc.update(new byte[] {-1, -1, -1, -1, -1, -1, -1, -1});
        crc.update(masked);
        byte[] sealed = payload();
        ByteBuffer.wrap(sealed).order(ByteOrder.LITTLE_ENDIAN).putInt(sealed.length - 4, (int) crc.getValue());
        return sealed;
    }

    private InetSocketAddress address(int at, int portAt) throws IOException {
        return new InetSocketAddress(InetAddress.getByAddress(copy(at, ipv4 ? 4 : 16)), ip.getChar(portAt));
    }

    private byte[] copy(int at, int length) {
        byte[] bytes = new byte[length];
        ip.get(at, bytes);
        return bytes;
    }
}
