package io.jrxe.verbs;

import io.jrxe.internal.Checks;
import io.jrxe.internal.Internals;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.Flow;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.UdpAddress;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * A peer device or a multicast group, and how to send to it ({@code ibv_ah} and {@code ibv_ah_attr}). An immutable
 * value: it holds no resource, and serves any device of its address family.
 */
public final class AddressHandle {
    static {
        Internals.PATH.define(handle -> handle.path);
        Internals.ON_FLOW.define(handle -> handle::on);
    }

    final AddressVector path;

    AddressHandle(AddressVector path) {
        this.path = path;
    }

    /** The device or group at this address, on the standard UDP port 4791. */
    public static AddressHandle of(InetAddress address) {
        return of(new InetSocketAddress(address, PacketLayout.ROCE_PORT));
    }

    /**
     * The device or group at this address and UDP port.
     *
     * @throws IllegalArgumentException if it is unresolved or the wildcard, or the port is 0
     */
    public static AddressHandle of(InetSocketAddress address) {
        if (address.isUnresolved() || address.getAddress().isAnyLocalAddress() || address.getPort() == 0) {
            throw new IllegalArgumentException(address + " is not an address that packets can be sent to");
        }
        return new AddressHandle(AddressVector.to(UdpAddress.of(address)));
    }

    /** A copy with this IP traffic class (the IPv4 TOS byte). The default is 0. */
    public AddressHandle withTrafficClass(int trafficClass) {
        return new AddressHandle(path.with(Checks.range("traffic class", trafficClass, 0, 255), hopLimit()));
    }

    /** A copy with this hop limit (the IPv4 TTL), 1 to 255. The default is 64. */
    public AddressHandle withHopLimit(int hopLimit) {
        return new AddressHandle(path.with(trafficClass(), Checks.range("hop limit", hopLimit, 1, 255)));
    }

    /** The IP address and UDP port. */
    public InetSocketAddress address() {
        return path.destination().socketAddress();
    }

    /** The IP traffic class. */
    public int trafficClass() {
        return path.trafficClass();
    }

    /** The IP hop limit. */
    public int hopLimit() {
        return path.hopLimit();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof AddressHandle that && path.equals(that.path);
    }

    @Override
    public int hashCode() {
        return path.hashCode();
    }

    @Override
    public String toString() {
        return path.destination().toString();
    }

    private AddressHandle on(@Nullable Flow flow) {
        return new AddressHandle(new AddressVector(path.destination(), trafficClass(), hopLimit(), flow));
    }
}
