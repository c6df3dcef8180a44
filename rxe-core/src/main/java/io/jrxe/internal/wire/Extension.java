package io.jrxe.internal.wire;

import io.jrxe.verbs.DeviceOptions;

/**
 * The formats of selective recovery between two jrxe ends, which docs/extension.md describes. No other peer gets these
 * packets. The ends agree when they connect, or else by an offer in a standard packet, which only a jrxe answers in kind.
 */
public final class Extension {
    /** The offer is a duplicate WRITE of no bytes, whose address and key mean nothing to anyone else: "jrxeSACK", 1. */
    public static final long OFFER_ADDRESS = 0x6A72_7865_5341_434BL;

    public static final int OFFER_KEY = 1;

    /** A SELECTIVE_ACK bears the expected PSN. Its payload is ranges of kept requests: a first PSN and a count. */
    public static final int RANGE_LENGTH = 2 * Integer.BYTES;

    public static final int MAX_RANGES = 16;

    /** A RESEND has the form of a duplicate READ, for this many responses at most. */
    public static final int MAX_RESENT_PACKETS = 64;

    /** The payload of a PACE: the bytes a second at which READ responses should leave, or 0; the least RTT in ns. */
    public static final int PACE_LENGTH = 2 * Long.BYTES;

    private Extension() {}

    public static boolean isAllowedBy(DeviceOptions options) {
        return options.selectiveRecovery() && !options.standardOnly();
    }

    public static boolean isOffer(Packet packet) {
        return packet.opcode().operation == Operation.WRITE
                && packet.opcode().hasReth()
                && packet.dmaLength() == 0
                && packet.address() == OFFER_ADDRESS
                && packet.rkey() == OFFER_KEY;
    }

    /** Whether a repeated READ response may differ from its first transmission, as the solicited bit tells. */
    public static boolean hasChanged(Packet response) {
        return response.solicited();
    }
}
