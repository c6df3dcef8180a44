package io.jrxe.internal.host;

import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.verbs.Mtu;

/** The interface that holds a local address, at one moment. */
public record NetdevState(String name, int index, int mtu, boolean up, boolean hasAddress) {
    /** No interface has the address. */
    public static final NetdevState ABSENT = new NetdevState("", 0, 0, false, false);

    /** The largest, up to a cap, that fits the interface. */
    public Mtu largestMtu(Mtu cap) {
        return PacketLayout.largestMtu(mtu, cap);
    }

    public boolean isActive() {
        return up && hasAddress;
    }

    /** As {@link #equals}, whose generated form is slow to link, and would be linked while the JVM warms up. */
    boolean isSameAs(NetdevState other) {
        return name.equals(other.name)
                && index == other.index
                && mtu == other.mtu
                && up == other.up
                && hasAddress == other.hasAddress;
    }
}
