package io.jrxe.internal.wire;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * The CRC of what the ICRC covers before the BTH. Packets come in runs of one flow with few lengths, so the last flow's
 * results are kept.
 */
final class HeaderCrcs {
    private static final int ONES_LENGTH = 8;
    private static final int SLOTS = 16;
    private static final int ADDED_LENGTH = ONES_LENGTH + IpHeader.UDP_LENGTH;

    private final CRC32 crc = new CRC32();
    private final byte[] bytes = new byte[ADDED_LENGTH + IpHeader.IPV6_LENGTH];
    private final ByteBuffer headers = ByteBuffer.wrap(bytes).putLong(0, -1);
    private final int[] lengths = new int[SLOTS];
    private final int[] values = new int[SLOTS];
    private @Nullable UdpAddress lastSource;
    private @Nullable UdpAddress lastDestination;

    /** For a packet of this length, with IPv4 id 0. */
    int of(int length, UdpAddress source, UdpAddress destination) {
        if (!source.equals(lastSource) || !destination.equals(lastDestination)) {
            lastSource = source;
            lastDestination = destination;
            Arrays.fill(lengths, 0);
        }
        int slot = length / Integer.BYTES & (SLOTS - 1);
        if (lengths[slot] != length) {
            lengths[slot] = length;
            values[slot] = compute(length, source, destination);
        }
        return values[slot];
    }

    private int compute(int length, UdpAddress source, UdpAddress destination) {
        IpHeader.putMasked(headers, ONES_LENGTH, source, destination, length);
        crc.reset();
        crc.update(bytes, 0, ADDED_LENGTH + IpHeader.length(source));
        return (int) crc.getValue();
    }
}
