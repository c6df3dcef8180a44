package io.jrxe.internal.wire;

import java.nio.ByteBuffer;

/** Rebuilds the IP and UDP headers that a socket hides: for the ICRC, for a UD receive, and for captures. */
public final class IpHeader {
    public static final int IPV4_LENGTH = 20;
    public static final int IPV6_LENGTH = 40;
    public static final int UDP_LENGTH = 8;

    /** The IPv4 id and flags word of a packet with id 0 and "don't fragment". */
    public static final int DONT_FRAGMENT = 0x4000;

    private static final int PROTOCOL_UDP = 17;

    private IpHeader() {}

    /** The IPv4 id and flags word of a packet with this id and "don't fragment". */
    public static int idAndFlags(int id) {
        return id << 16 | DONT_FRAGMENT;
    }

    public static int length(UdpAddress address) {
        return address.isIpv4() ? IPV4_LENGTH : IPV6_LENGTH;
    }

    /** Writes the IP header of a datagram with {@code packetLength} bytes of UDP payload. */
    public static void put(
            ByteBuffer to, int at, UdpAddress source, AddressVector path, int idAndFlags, int packetLength) {
        putAddresses(to, at, source, path.destination());
        if (source.isIpv4()) {
            to.putInt(at, 0x45 << 24 | path.trafficClass() << 16 | (IPV4_LENGTH + UDP_LENGTH + packetLength));
            to.putInt(at + 4, idAndFlags);
            to.putInt(at + 8, path.hopLimit() << 24 | PROTOCOL_UDP << 16);
            to.putShort(at + 10, checksum(to, at));
        } else {
            to.putInt(at, 6 << 28 | path.trafficClass() << 20);
            to.putInt(at + 4, (UDP_LENGTH + packetLength) << 16 | PROTOCOL_UDP << 8 | path.hopLimit());
        }
    }

    /** Writes a UDP header with no checksum. */
    public static void putUdp(ByteBuffer to, int at, UdpAddress source, UdpAddress destination, int packetLength) {
        to.putInt(at, source.port() << 16 | destination.port());
        to.putInt(at + 4, (UDP_LENGTH + packetLength) << 16);
    }

    /** Writes both headers as the ICRC sees them: id 0, "don't fragment", and ones where a router may change bits. */
    static void putMasked(ByteBuffer to, int at, UdpAddress source, UdpAddress destination, int packetLength) {
        putAddresses(to, at, source, destination);
        if (source.isIpv4()) {
            to.putInt(at, 0x45FF0000 | (IPV4_LENGTH + UDP_LENGTH + packetLength));
            to.putInt(at + 4, DONT_FRAGMENT);
            to.putInt(at + 8, 0xFF00FFFF | PROTOCOL_UDP << 16);
        } else {
            to.putInt(at, 0x6FFFFFFF);
            to.putInt(at + 4, (UDP_LENGTH + packetLength) << 16 | PROTOCOL_UDP << 8 | 0xFF);
        }
        int udp = at + length(source);
        putUdp(to, udp, source, destination, packetLength);
        to.putShort(udp + 6, (short) 0xFFFF);
    }

    private static void putAddresses(ByteBuffer to, int at, UdpAddress source, UdpAddress destination) {
        source.putIp(to, at + (source.isIpv4() ? 12 : 8));
        destination.putIp(to, at + (source.isIpv4() ? 16 : 24));
    }

    private static short checksum(ByteBuffer header, int at) {
        int sum = 0;
        for (int i = 0; i < IPV4_LENGTH; i += 2) {
            sum += header.getChar(at + i);
        }
        sum = (sum & 0xFFFF) + (sum >>> 16);
        return (short) ~(sum + (sum >>> 16));
    }
}
