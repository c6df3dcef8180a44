package io.jrxe.internal.link.epoll;

import io.jrxe.internal.wire.Addresses;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.stream.Stream;

/** The UDP sockets of this network namespace, as Linux lists them. */
final class UdpTable {
    private UdpTable() {}

    /**
     * Whether any of them takes packets from anyone at this address, or at one that it overlaps. If that cannot be told, it may
     * well.
     */
    static boolean hasUnconnected(InetSocketAddress at) {
        Path table = Path.of("/proc/net", at.getAddress() instanceof Inet4Address ? "udp" : "udp6");
        try (Stream<String> lines = Files.lines(table)) {
            return hasUnconnected(lines, at);
        } catch (IOException | UncheckedIOException e) {
            return true;
        }
    }

    /** A line begins with a number, and then the local and the remote ADDRESS:PORT in hex. */
    static boolean hasUnconnected(Stream<String> lines, InetSocketAddress at) {
        String port = ":" + HexFormat.of().withUpperCase().toHexDigits((short) at.getPort());
        String wanted = hex(at.getAddress()) + port;
        String wildcard = hex(Addresses.wildcardOf(at.getAddress())) + port;
        return lines.filter(line -> line.contains(port))
                .map(line -> line.trim().split(" +"))
                .filter(words -> words[1].endsWith(port) && words[2].endsWith(":0000"))
                .anyMatch(words -> wanted.equals(wildcard) || words[1].equals(wanted) || words[1].equals(wildcard));
    }

    /** Each four bytes are shown as a number in the host's byte order. */
    private static String hex(InetAddress address) {
        StringBuilder text = new StringBuilder();
        for (ByteBuffer bytes = ByteBuffer.wrap(address.getAddress()).order(ByteOrder.nativeOrder());
                bytes.hasRemaining(); ) {
            text.append(HexFormat.of().withUpperCase().toHexDigits(bytes.getInt()));
        }
        return text.toString();
    }
}
