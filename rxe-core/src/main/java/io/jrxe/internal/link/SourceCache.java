package io.jrxe.internal.link;

import io.jrxe.internal.wire.Addresses;
import io.jrxe.internal.wire.UdpAddress;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Recent senders, so that receiving from one allocates nothing. A collision only costs an allocation. */
public final class SourceCache {
    private static final int SLOT_BITS = 10;

    private final @Nullable UdpAddress[] slots = new UdpAddress[1 << SLOT_BITS];

    public UdpAddress find(byte[] ip, int length, int port, int scope) throws UnknownHostException {
        int slot = slotOf((ip[length - 2] << 8 ^ ip[length - 1]) << 16 ^ port ^ scope << 8);
        UdpAddress known = slots[slot];
        if (known == null || !known.matches(ip, length, port, scope)) {
            byte[] bytes = Arrays.copyOf(ip, length);
            known = new UdpAddress(
                    scope == 0 ? InetAddress.getByAddress(bytes) : Inet6Address.getByAddress(null, bytes, scope), port);
            slots[slot] = known;
        }
        return known;
    }

    public UdpAddress find(InetSocketAddress address) {
        int scope = Addresses.scope(address.getAddress());
        int slot = slotOf(address.hashCode() ^ scope << 8);
        UdpAddress known = slots[slot];
        if (known == null || !known.socketAddress().equals(address) || known.scope() != scope) {
            known = UdpAddress.of(address);
            slots[slot] = known;
        }
        return known;
    }

    private static int slotOf(int hash) {
        return (hash * 0x9E3779B9) >>> (Integer.SIZE - SLOT_BITS);
    }
}
