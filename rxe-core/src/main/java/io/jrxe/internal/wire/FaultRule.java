package io.jrxe.internal.wire;

import java.util.function.Predicate;

/** What becomes of chosen packets, on the simulated wire or a real one. Compared by identity. */
public final class FaultRule {
    public final int copies;
    public final long latenessNs;

    final Predicate<WirePacket> chooses;
    final boolean once;

    private final boolean corrupts;

    public FaultRule(Predicate<WirePacket> chooses, boolean once, int copies, long latenessNs, boolean corrupts) {
        this.chooses = chooses;
        this.once = once;
        this.copies = copies;
        this.latenessNs = latenessNs;
        this.corrupts = corrupts;
    }

    /** What goes on in the packet's place. Damage is one bit, of the last byte before the ICRC. */
    public WirePacket alter(WirePacket packet) {
        return corrupts
                ? packet.withBitFlipped((packet.bytes().length - PacketLayout.ICRC_LENGTH) * Byte.SIZE - 1)
                : packet;
    }
}
