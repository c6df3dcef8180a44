package io.jrxe.bench.jmh;

import io.jrxe.internal.runtime.Buffers;
import io.jrxe.internal.spi.Datagram;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.UdpAddress;
import java.nio.ByteBuffer;

/**
 * One end of a lossless wire for one thread, with no background thread. Like a socket it keeps batches whole and copies
 * them once each way; unlike the simulated network it allocates nothing, so garbage is the product's.
 */
final class MemoryLink extends ThreadlessLink {
    private static final int SLOTS = 128;

    private final AddressVector here;

    private final ByteBuffer queue = Buffers.allocateAligned(SLOTS * Datagram.CAPACITY);
    private final int[] offsets = new int[SLOTS + 1];
    private final int[] segmentSizes = new int[SLOTS];
    private MemoryLink peer = this;
    private int queued;
    private int taken;

    MemoryLink(UdpAddress address) {
        super(address);
        here = AddressVector.to(address);
    }

    void connect(MemoryLink other) {
        peer = other;
        other.peer = this;
    }

    /** The batches that wait to be received. */
    int backlog() {
        return queued - taken;
    }

    /** Lets all else that waits overtake the first packet. */
    void delayFirstPacket() {
        int start = offsets[taken];
        int size = Math.min(segmentSizes[taken], offsets[taken + 1] - start);
        enqueue(queue, start, size, size);
        offsets[taken] += size;
        taken += offsets[taken] == offsets[taken + 1] ? 1 : 0;
    }

    @Override
    public boolean send(int offset, int length, int segmentSize, AddressVector path) {
        return peer.enqueue(sendBuffer(), offset, length, segmentSize);
    }

    @Override
    public boolean receive() {
        if (backlog() == 0) {
            return false;
        }
        int length = offsets[taken + 1] - offsets[taken];
        inbox().buffer.put(0, queue, offsets[taken], length);
        inbox().set(length, segmentSizes[taken], peer.address(), here);
        if (++taken == queued) {
            taken = 0;
            queued = 0;
            offsets[0] = 0;
        }
        return true;
    }

    private boolean enqueue(ByteBuffer batch, int offset, int length, int segmentSize) {
        if (queued == SLOTS) {
            return false;
        }
        queue.put(offsets[queued], batch, offset, length);
        segmentSizes[queued] = segmentSize;
        offsets[queued + 1] = offsets[queued] + length;
        queued++;
        return true;
    }
}
