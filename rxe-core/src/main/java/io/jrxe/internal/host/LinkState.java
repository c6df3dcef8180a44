package io.jrxe.internal.host;

/** The interface that holds a local address, at one moment. */
public record LinkState(String name, int index, int mtu, boolean up, boolean hasAddress) {
    /** No interface has the address. */
    public static final LinkState ABSENT = new LinkState("", 0, 0, false, false);

    public boolean isActive() {
        return up && hasAddress;
    }
}
