package io.jrxe.internal.wire;

/** Where packets go, and the IP header fields that they leave with. */
public record AddressVector(UdpAddress destination, int trafficClass, int hopLimit) {
    public static final int DEFAULT_HOP_LIMIT = 64;

    public static AddressVector to(UdpAddress destination) {
        return new AddressVector(destination, 0, DEFAULT_HOP_LIMIT);
    }

    /** As {@link #equals}, whose generated form is a tree of method handles: slow until compiled, and slow to compile. */
    @SuppressWarnings("ReferenceEquality")
    public boolean isSameAs(AddressVector other) {
        return this == other
                || (destination.equals(other.destination)
                        && trafficClass == other.trafficClass
                        && hopLimit == other.hopLimit);
    }
}
