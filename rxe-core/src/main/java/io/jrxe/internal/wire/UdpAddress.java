package io.jrxe.internal.wire;

import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** An IP address and a UDP port, in the forms that the packet path can compare and copy without allocating. */
public final class UdpAddress {
    private final InetSocketAddress socketAddress;
    private final byte[] ip;
    private final long high;
    private final long low;
    private final int port;
    private final int scope;

    public UdpAddress(InetAddress address, int port) {
        this.port = port;
        socketAddress = new InetSocketAddress(address, port);
        ip = address.getAddress();
        scope = Addresses.scope(address);
        ByteBuffer bytes = ByteBuffer.wrap(ip);
        high = isIpv4() ? 0 : bytes.getLong(0);
        low = isIpv4() ? 0xFFFFL << 32 | Integer.toUnsignedLong(bytes.getInt(0)) : bytes.getLong(8);
    }

    public static UdpAddress of(InetSocketAddress address) {
        return new UdpAddress(address.getAddress(), address.getPort());
    }

    public InetSocketAddress socketAddress() {
        return socketAddress;
    }

    public InetAddress address() {
        return socketAddress.getAddress();
    }

    public int port() {
        return port;
    }

    public boolean isIpv4() {
        return ip.length == 4;
    }

    public boolean isMulticast() {
        return isIpv4() ? (ip[0] & 0xF0) == 0xE0 : ip[0] == (byte) 0xFF;
    }

    /** Unlike {@link #equals}, it lets an address without a scope stand for that address on any link. */
    public boolean sameHost(UdpAddress other) {
        return low == other.low && high == other.high && Addresses.scopesAgree(scope, other.scope);
    }

    /** Whether this is the address in the first {@code length} bytes, with this port and scope. */
    public boolean matches(byte[] otherIp, int length, int otherPort, int otherScope) {
        return port == otherPort && scope == otherScope && Arrays.equals(ip, 0, ip.length, otherIp, 0, length);
    }

    /** The interface of a link-local IPv6 address, or 0. */
    public int scope() {
        return scope;
    }

    /** Writes 16 bytes, an IPv4 address in its mapped form. */
    public void putAsIpv6(ByteBuffer to) {
        to.putLong(0, high).putLong(Long.BYTES, low);
    }

    void putIp(ByteBuffer to, int offset) {
        to.put(offset, ip);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof UdpAddress that
                && port == that.port
                && low == that.low
                && high == that.high
                && scope == that.scope;
    }

    @Override
    public int hashCode() {
        return (Long.hashCode(high * 31 + low) + scope) * 31 + port;
    }

    /** The address as people write it, with the port only if it is not the standard one. */
    @Override
    public String toString() {
        String host = Addresses.showShort(address());
        return port == PacketLayout.ROCE_PORT ? host : NetUtil.toSocketAddressString(host, port);
    }
}
