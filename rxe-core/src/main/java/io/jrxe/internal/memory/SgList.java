package io.jrxe.internal.memory;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A reusable scatter or gather list: ranges of regions, read or written as one message. */
public final class SgList {
    private Element[] elements = {new Element()};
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

    public void add(Region region, long offset, long size) {
        if ((offset | size | (length + size)) < 0) {
            throw new IllegalArgumentException("no range has offset " + offset + " and length " + size);
        }
        if (count == elements.length) {
            elements = Arrays.copyOf(elements, count + 1);
            elements[count] = new Element();
        }
        Element element = elements[count++];
        element.region = region;
        element.offset = offset;
        element.length = size;
        length += size;
    }

    public void set(SgList other) {
        clear();
        for (int i = 0; i < other.count; i++) {
            Element element = other.elements[i];
            add(element.region(), element.offset, element.length);
        }
    }

    /** Checks what can be known at posting. A fast region may be registered by a request further up the queue. */
    public void checkPostable(Object domain, int rights, int maxCount) {
        if (count > maxCount) {
            throw new IllegalArgumentException(
                    "the request has " + count + " local ranges, but its queue was made for " + maxCount);
        }
        for (int i = 0; i < count; i++) {
            Element element = elements[i];
            Region region = element.region();
            if (region.domain != domain) {
                throw new IllegalArgumentException(
                        String.format("the region with key %#x belongs to another protection domain", region.key));
            }
            if (!region.fast && !region.allowsLocal(element.offset, element.length, rights)) {
                throw new IllegalArgumentException(region.whyNotLocal(element.offset, element.length));
            }
        }
    }

    public void gather(long messageOffset, ByteBuffer target, int targetOffset, int size) throws Fault {
        copy(messageOffset, target, targetOffset, size, false);
    }

    public void scatter(long messageOffset, ByteBuffer source, int sourceOffset, int size) throws Fault {
        copy(messageOffset, source, sourceOffset, size, true);
    }

    private void copy(long messageOffset, ByteBuffer packet, int packetOffset, int size, boolean inwards) throws Fault {
        long skip = messageOffset;
        for (int i = 0, done = 0; done < size; i++) {
            Element element = elements[i];
            if (skip >= element.length) {
                skip -= element.length;
                continue;
            }
            int part = (int) Math.min(size - done, element.length - skip);
            long offset = element.offset + skip;
            if (inwards) {
                element.region()
                        .local(offset, part, Rights.LOCAL_WRITE)
                        .write(offset, packet, packetOffset + done, part);
            } else {
                element.region().local(offset, part, 0).read(offset, packet, packetOffset + done, part);
            }
            done += part;
            skip = 0;
        }
    }

    private static final class Element {
        @Nullable
        Region region;

        long offset;
        long length;

        Region region() {
            return Objects.requireNonNull(region);
        }
    }
}
