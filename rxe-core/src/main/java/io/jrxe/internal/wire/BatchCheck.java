package io.jrxe.internal.wire;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * Checks all the ICRCs of a batch with one CRC, which for short packets is far cheaper than one for each.
 *
 * <p>Bytes that are followed by their own CRC leave the same remainder, whatever they are. So the sound batches of one
 * flow and one shape all have the same CRC, and it can be learnt from a batch that passed packet by packet. Damage to one
 * packet changes it exactly if it breaks that packet's ICRC; damage to several cancels once in 2^32 times.
 */
public final class BatchCheck {
    private static final int SLOT_BITS = 6;

    private final CRC32 crc = new CRC32();
    private final ByteBuffer view;
    private final Shape[] shapes = new Shape[1 << SLOT_BITS];
    private Shape last = new Shape();

    public BatchCheck(ByteBuffer batches) {
        view = batches.duplicate();
        Arrays.setAll(shapes, i -> new Shape());
    }

    /** Whether the buffer begins with a batch like one that was learnt. False says nothing against it. */
    public boolean passes(int length, int segmentSize, UdpAddress source, UdpAddress destination) {
        crc.reset();
        crc.update(view.limit(length).position(0));
        last.source = source;
        last.destination = destination;
        last.length = length;
        last.segmentSize = segmentSize;
        last.crc = (int) crc.getValue();
        return last.isSameAs(shapes[last.slot()]);
    }

    /** Each packet of the batch that just failed to pass has proved sound, with the IPv4 ids 0, 1, 2 and so on. */
    public void learn() {
        int slot = last.slot();
        Shape spare = shapes[slot];
        shapes[slot] = last;
        last = spare;
    }

    private static final class Shape {
        @Nullable
        UdpAddress source;

        @Nullable
        UdpAddress destination;

        int length;
        int segmentSize;
        int crc;

        /** The CRC depends on all the rest, so it spreads flows and shapes evenly. */
        int slot() {
            return crc & ((1 << SLOT_BITS) - 1);
        }

        boolean isSameAs(Shape other) {
            return crc == other.crc
                    && length == other.length
                    && segmentSize == other.segmentSize
                    && Objects.equals(source, other.source)
                    && Objects.equals(destination, other.destination);
        }
    }
}
