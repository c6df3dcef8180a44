package io.jrxe.uverbs.ring;

import io.jrxe.uverbs.abi.Errno;
import io.jrxe.uverbs.abi.Layout;
import io.jrxe.uverbs.file.Descriptor;
import io.netty.channel.unix.FileDescriptor;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/**
 * A context's memfd, which holds its doorbells and its rings. It is sparse, so a ring takes memory as it is used. Java
 * cannot punch holes, so a freed ring is kept for the next of its size. Used on the server's thread.
 */
public final class RingFile implements Closeable {
    /** The largest page that Linux has on any of our processors. */
    private static final int PAGE = 64 << 10;
    /** Rings share mappings, of which a process may have only so many. */
    private static final int MAPPING_BYTES = 64 << 20;

    private static final long MAX_BYTES = 64L << 30;

    private final FileChannel file;
    private final Map<Integer, Deque<SharedRing>> freed = new HashMap<>();
    private ByteBuffer mapping = ByteBuffer.allocate(0);
    private long mappedBytes;
    private long usedBytes;

    /** It takes the descriptor over. */
    public RingFile(int descriptor) throws IOException {
        try {
            file = FileChannel.open(
                    Path.of("/proc/self/fd/" + descriptor), StandardOpenOption.READ, StandardOpenOption.WRITE);
        } finally {
            Descriptor.close(new FileDescriptor(descriptor));
        }
    }

    /** Comes first. */
    public ByteBuffer mapDoorbells() {
        return take(wholePages(Layout.DOORBELLS.size));
    }

    /** A ring of at least this many elements, each of at least this size. */
    public SharedRing allocate(int elements, int elementBytes) {
        int shift = Integer.SIZE - Integer.numberOfLeadingZeros(elementBytes - 1);
        int mask = -1 >>> Integer.numberOfLeadingZeros(Math.max(1, elements));
        int size = wholePages(Layout.RING.size + ((mask + 1) << shift));
        SharedRing old = freedOf(size).poll();
        if (old != null) {
            return new SharedRing(old.bytes, old.fileOffset, shift, mask);
        }
        ByteBuffer bytes = take(size);
        usedBytes += size;
        return new SharedRing(bytes, mappedBytes - mapping.remaining() - size, shift, mask);
    }

    /** Nothing of ours may use it any more. */
    public void free(SharedRing ring) {
        freedOf(ring.bytes.capacity()).push(ring);
    }

    /** The most memory that its rings can have. */
    public long usedBytes() {
        return usedBytes;
    }

    /** Its memory is free once the mappings have been collected. */
    @Override
    public void close() {
        Descriptor.closeQuietly(file);
    }

    private static int wholePages(int size) {
        return (size + PAGE - 1) & -PAGE;
    }

    private Deque<SharedRing> freedOf(int size) {
        return freed.computeIfAbsent(size, absent -> new ArrayDeque<>());
    }

    private ByteBuffer take(int size) {
        if (mapping.remaining() < size) {
            int length = Math.max(size, MAPPING_BYTES);
            Errno.ENOMEM.unless(mappedBytes + length <= MAX_BYTES, "the context's queues are over 64 GiB");
            try {
                mapping = file.map(FileChannel.MapMode.READ_WRITE, mappedBytes, length);
            } catch (IOException e) {
                throw Errno.ENOMEM.because("a queue cannot be mapped: " + e.getMessage());
            }
            mappedBytes += length;
        }
        ByteBuffer bytes = mapping.slice(mapping.position(), size);
        mapping.position(mapping.position() + size);
        return bytes;
    }
}
