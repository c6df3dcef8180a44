package io.jrxe.internal.memory;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A reusable scatter or gather list: ranges of regions, read or written as one message. Nearly every list has one range,
 * and a compiled loop costs more to enter than that range's work, so each method takes that case first.
 */
public final class SgList {
    private Sge[] elements = {new Sge()};
    private int count;
    private long length;

    public int count() {
        return count;
    }

    public long length() {
        return length;
    }

    public void clear() {
        count = 0;
        length = 0;
    }

    public void add(Mr region, long offset, long size) {
        if ((offset | size | (length + size)) < 0) {
            throw new IllegalArgumentException("no range has offset " + offset + " and length " + size);
        }
        if (count == elements.length) {
            elements = Arrays.copyOf(elements, count + 1);
            elements[count] = new Sge();
        }
        elements[count++].set(region, offset, size);
        length += size;
    }

    public void set(SgList other) {
        if (other.count == 1) {
            Sge only = other.elements[0];
            elements[0].set(only.region(), only.offset, only.length);
            count = 1;
            length = only.length;
            return;
        }
        clear();
        for (int i = 0; i < other.count; i++) {
            Sge element = other.elements[i];
            add(element.region(), element.offset, element.length);
        }
    }

    /**
     * Checks what can be known at posting. A fast region may be registered by a request further up the queue.
     *
     * @param lanes those that may carry the request out
     */
    public void checkPostable(Pd domain, long lanes, int rights, int maxCount) {
        if (count > maxCount) {
            throw new IllegalArgumentException(
                    "the request has " + count + " local ranges, but its queue was made for " + maxCount);
        }
        if (count == 1) {
            elements[0].checkPostable(domain, lanes, rights);
            return;
        }
        for (int i = 0; i < count; i++) {
            elements[i].checkPostable(domain, lanes, rights);
        }
    }

    public void gather(long messageOffset, ByteBuffer target, int targetOffset, int size) throws Fault {
        if (count == 1 && size > 0) {
            elements[0].read(messageOffset, target, targetOffset, size);
        } else {
            copyAcrossRanges(messageOffset, target, targetOffset, size, false);
        }
    }

    /** Gathers {@code pieces} that follow each other in the message, and are {@code stride} apart in the target. */
    public void gatherRun(long messageOffset, ByteBuffer target, int targetOffset, int size, int pieces, int stride)
            throws Fault {
        if (count == 1) {
            long from = elements[0].offset + messageOffset;
            Mr region = elements[0].region();
            region.lock();
            try {
                region.local(from, (long) pieces * size, 0).readRun(from, target, targetOffset, size, pieces, stride);
            } finally {
                region.unlock();
            }
            return;
        }
        for (int i = 0; i < pieces; i++) {
            gather(messageOffset + (long) i * size, target, targetOffset + i * stride, size);
        }
    }

    public void scatter(long messageOffset, ByteBuffer source, int sourceOffset, int size) throws Fault {
        if (count == 1 && size > 0) {
            elements[0].write(messageOffset, source, sourceOffset, size);
        } else {
            copyAcrossRanges(messageOffset, source, sourceOffset, size, true);
        }
    }

    /** The reverse of {@link #gatherRun}. */
    public void scatterRun(long messageOffset, ByteBuffer source, int sourceOffset, int size, int pieces, int stride)
            throws Fault {
        if (count == 1 && pieces > 1) {
            long to = elements[0].offset + messageOffset;
            Mr region = elements[0].region();
            region.lock();
            try {
                region.local(to, (long) pieces * size, AccessFlags.LOCAL_WRITE)
                        .writeRun(to, source, sourceOffset, size, pieces, stride);
            } finally {
                region.unlock();
            }
            return;
        }
        for (int i = 0; i < pieces; i++) {
            scatter(messageOffset + (long) i * size, source, sourceOffset + i * stride, size);
        }
    }

    private void copyAcrossRanges(long messageOffset, ByteBuffer packet, int packetOffset, int size, boolean inwards)
            throws Fault {
        long skip = messageOffset;
        for (int i = 0, done = 0; done < size; i++) {
            Sge element = elements[i];
            if (skip >= element.length) {
                skip -= element.length;
                continue;
            }
            int part = (int) Math.min(size - done, element.length - skip);
            if (inwards) {
                element.write(skip, packet, packetOffset + done, part);
            } else {
                element.read(skip, packet, packetOffset + done, part);
            }
            done += part;
            skip = 0;
        }
    }

    private static final class Sge {
        private @Nullable Mr region;
        long offset;
        long length;

        Mr region() {
            return Objects.requireNonNull(region);
        }

        void set(Mr newRegion, long newOffset, long newLength) {
            region = newRegion;
            offset = newOffset;
            length = newLength;
        }

        void checkPostable(Pd domain, long lanes, int rights) {
            Mr named = region();
            named.noteUse(lanes);
            if (!named.domain.sharesRootWith(domain)) {
                throw new IllegalArgumentException(
                        String.format("the region with key %#x belongs to another protection domain", named.key));
            }
            if (!named.fast && !named.allowsLocal(offset, length, rights)) {
                throw new IllegalArgumentException(named.whyNotLocal(offset, length));
            }
        }

        void read(long skip, ByteBuffer target, int targetOffset, int size) throws Fault {
            Mr named = region();
            named.lock();
            try {
                named.local(offset + skip, size, 0).read(offset + skip, target, targetOffset, size);
            } finally {
                named.unlock();
            }
        }

        void write(long skip, ByteBuffer source, int sourceOffset, int size) throws Fault {
            Mr named = region();
            named.lock();
            try {
                named.local(offset + skip, size, AccessFlags.LOCAL_WRITE)
                        .write(offset + skip, source, sourceOffset, size);
            } finally {
                named.unlock();
            }
        }
    }
}
