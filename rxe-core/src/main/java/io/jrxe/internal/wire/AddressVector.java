package io.jrxe.internal.wire;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Where packets go, and the IP header fields that they leave with.
 *
 * @param flow null if they leave from the device's own port
 */
public record AddressVector(
        UdpAddress destination,
        int trafficClass,
        int hopLimit,
        @Nullable Flow flow) {
    public static final int DEFAULT_HOP_LIMIT = 64;

    public static AddressVector to(UdpAddress destination) {
        return new AddressVector(destination, 0, DEFAULT_HOP_LIMIT, null);
    }

    public static AddressVector on(Flow flow) {
        return new AddressVector(flow.remote, 0, DEFAULT_HOP_LIMIT, flow);
    }

    public AddressVector with(int newTrafficClass, int newHopLimit) {
        return new AddressVector(destination, newTrafficClass, newHopLimit, flow);
    }

    /** Where its packets leave from, on the device with this address. */
    public UdpAddress source(UdpAddress device) {
        return flow == null ? device : flow.local;
    }

    /** Whether its packets are standard ones, which no NAT may touch. */
    public boolean isStandard() {
        return flow == null || flow.standard;
    }

    /** The source address that its ICRCs cover. */
    public UdpAddress icrcSource(UdpAddress device) {
        return isStandard() ? source(device) : Flow.ICRC_ADDRESS;
    }

    public UdpAddress icrcDestination() {
        return isStandard() ? destination : Flow.ICRC_ADDRESS;
    }

    /** What tells it from other ways, whatever its header fields are. */
    public Object way() {
        return flow == null ? destination : flow;
    }

    /** As {@link #equals}, whose generated form is a tree of method handles: slow until compiled, and slow to compile. */
    @SuppressWarnings("ReferenceEquality")
    public boolean isSameAs(AddressVector other) {
        return this == other
                || (destination.equals(other.destination)
                        && Objects.equals(flow, other.flow)
                        && trafficClass == other.trafficClass
                        && hopLimit == other.hopLimit);
    }
}
