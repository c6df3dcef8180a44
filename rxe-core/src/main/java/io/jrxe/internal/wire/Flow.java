package io.jrxe.internal.wire;

import org.jspecify.annotations.Nullable;

/** A pair of UDP addresses that carries connections, apart from a device's own port. Flows with the same two are equal. */
public final class Flow {
    /** Both addresses of the header that a flow's ICRCs cover. No NAT changes it, and IPv6 has no id to cost check bits. */
    public static final UdpAddress ICRC_ADDRESS = new UdpAddress(Addresses.ANY_IPV6, 0);

    public final UdpAddress local;
    public final UdpAddress remote;
    /** Its packets are those of a device's own port, for a jrxe that takes no others: the usual ICRC, and no probes. */
    public final boolean standard;

    public Flow(UdpAddress local, UdpAddress remote, boolean standard) {
        this.local = local;
        this.remote = remote;
        this.standard = standard;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other || (other instanceof Flow that && local.equals(that.local) && remote.equals(that.remote));
    }

    @Override
    public int hashCode() {
        return local.hashCode() * 31 + remote.hashCode();
    }

    @Override
    public String toString() {
        return local + " to " + remote;
    }
}
