package io.jrxe.internal.wire;

import io.jrxe.internal.DontInline;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32;

/**
 * Seals and checks the invariant CRC of the packets in one buffer.
 *
 * <p>The ICRC covers the IPv4 id and flags, which a UDP socket neither sets nor shows. A sender knows them: Linux gives
 * segment i of a batch the id i. A receiver solves for them, since a CRC is linear, and believes the packet if the flags
 * come out as RoCEv2 senders set them. That spends 16 of the 32 check bits. IPv6 has no id, and keeps all.
 */
public final class Icrc {
    /** What {@link #check} returns for a damaged packet. No sender sets every IPv4 flag. */
    public static final int INVALID = -1;

    /** Ids below this can be sealed for, and guessed. */
    public static final int MAX_IDS = 128;

    private static final int ID_TO_BTH = IpHeader.IPV4_LENGTH + IpHeader.UDP_LENGTH - 4;
    private static final long VARIANT_BTH_BYTE = 0xFFL << 32;

    /** What each id contributes to the register by the start of the BTH. */
    private static final int[] ID_TERMS = new int[MAX_IDS];

    static {
        for (int id = 0; id < MAX_IDS; id++) {
            ID_TERMS[id] = CrcAlgebra.forwards(Integer.reverseBytes(id << 16), ID_TO_BTH);
        }
    }

    private final CRC32 crc = new CRC32();
    private final ByteBuffer words;
    private final ByteBuffer view;
    private final HeaderCrcs headers = new HeaderCrcs();
    private final long[] starts = new long[MAX_IDS];

    public Icrc(ByteBuffer packets) {
        words = packets.duplicate().clear().order(ByteOrder.LITTLE_ENDIAN);
        view = packets.duplicate();
    }

    /** Fills in the last four bytes of a packet that will leave with this IPv4 id. */
    public void seal(int offset, int length, UdpAddress source, UdpAddress destination, int id) {
        finishSeal(offset, length, mask(offset, length, source, destination, id));
    }

    /**
     * Seals a batch whose packets, the last maybe shorter, will have the ids 0, 1, 2 and so on. Returns how many it has.
     * All are masked first, because a CRC stalls on bytes that were only just stored.
     */
    @DontInline
    public int sealBatch(int from, int to, int size, UdpAddress source, UdpAddress destination) {
        int count = 0;
        for (int at = from; at < to; at += size, count++) {
            starts[count] = mask(at, Math.min(size, to - at), source, destination, count);
        }
        for (int id = 0, at = from; id < count; id++, at += size) {
            finishSeal(at, Math.min(size, to - at), starts[id]);
        }
        return count;
    }

    /**
     * Checks a packet of at most {@link PacketLayout#MAX_PACKET} bytes.
     *
     * @param likelyId a guess at the IPv4 id, which saves time if it is right
     * @param anyDontFragment whether to believe a packet with an id and without "don't fragment"; this lets a few
     *     single-bit errors through
     * @return the IPv4 id and flags word that the packet had, or {@link #INVALID}
     */
    @DontInline
    public int check(
            int offset, int length, UdpAddress source, UdpAddress destination, int likelyId, boolean anyDontFragment) {
        int covered = length - PacketLayout.ICRC_LENGTH;
        long start = mask(offset, length, source, destination, likelyId);
        int difference = words.getInt(offset + covered) ^ sumAndUnmask(offset, length, start);
        int guessed = IpHeader.idAndFlags(likelyId);
        if (difference == 0) {
            return guessed;
        }
        if (!source.isIpv4()) {
            return INVALID;
        }
        int idAndFlags = guessed ^ Integer.reverseBytes(CrcAlgebra.backwards(difference, ID_TO_BTH + covered));
        int flags = idAndFlags & 0xFFFF;
        boolean plausible = flags == IpHeader.DONT_FRAGMENT || idAndFlags == 0 || (anyDontFragment && flags == 0);
        return plausible ? idAndFlags : INVALID;
    }

    /** Whether the packet is sound, and was sealed for a {@link Flow} that is not standard. */
    public boolean isOfFlow(int offset, int length) {
        return check(offset, length, Flow.ICRC_ADDRESS, Flow.ICRC_ADDRESS, 0, false) != INVALID;
    }

    /**
     * {@link CRC32} takes no initial value, so the headers' CRC is folded into the packet's first eight bytes for a
     * moment. Returns what they were.
     */
    private long mask(int offset, int length, UdpAddress source, UdpAddress destination, int id) {
        int seed = headers.of(length, source, destination) ^ (source.isIpv4() ? ID_TERMS[id] : 0);
        long start = words.getLong(offset);
        words.putLong(offset, (start ^ Integer.toUnsignedLong(seed)) | VARIANT_BTH_BYTE);
        return start;
    }

    private int sumAndUnmask(int offset, int length, long start) {
        crc.reset();
        crc.update(view.limit(offset + length - PacketLayout.ICRC_LENGTH).position(offset));
        words.putLong(offset, start);
        return (int) crc.getValue();
    }

    private void finishSeal(int offset, int length, long start) {
        words.putInt(offset + length - PacketLayout.ICRC_LENGTH, sumAndUnmask(offset, length, start));
    }
}
