package io.jrxe.internal.host;

/** The interface that holds a local address, at one moment. */
public record NetdevState(String name, int index, int mtu, boolean up, boolean hasAddress) {
    /** No interface has the address. */
    public static final NetdevState ABSENT = new NetdevState("", 0, 0, false, false);

    public boolean isActive() {
        return up && hasAddress;
    }
}
