package io.jrxe.internal.link.epoll;

import io.netty.channel.unix.FileDescriptor;
import io.netty.util.collection.IntObjectHashMap;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.jspecify.annotations.Nullable;

/** The descriptors that an epoll set has found readable. Where Netty's call for that is out of reach, all count as readable. */
final class ReadySockets {
    private @Nullable Object events;
    private int[] descriptors;
    private int count;
    private int next;

    ReadySockets(int capacity) {
        descriptors = new int[capacity];
        try {
            events = NettyCalls.EVENTS == null
                    ? null
                    : NettyCalls.EVENTS.create().invoke(capacity);
        } catch (Throwable e) {
            throw new UncheckedIOException(NettyCalls.asIoException(e));
        }
    }

    boolean hasNext() {
        return next < count;
    }

    int next() {
        return descriptors[next++];
    }

    /** Does not block. */
    void fill(FileDescriptor epoll, IntObjectHashMap<?> all) throws IOException {
        NettyCalls.Events netty = NettyCalls.EVENTS;
        next = 0;
        count = 0;
        if (netty == null || events == null) {
            descriptors = all.keySet().stream().mapToInt(Integer::intValue).toArray();
            count = descriptors.length;
            return;
        }
        try {
            for (int found = (int) netty.await().invokeExact(epoll, events, 0); count < found; count++) {
                descriptors[count] = (int) netty.descriptor().invokeExact(events, count);
            }
        } catch (Throwable e) {
            throw NettyCalls.asIoException(e);
        }
    }

    void free() {
        try {
            if (NettyCalls.EVENTS != null && events != null) {
                NettyCalls.EVENTS.free().invoke(events);
            }
        } catch (Throwable e) {
            throw new UncheckedIOException(NettyCalls.asIoException(e));
        } finally {
            events = null;
        }
    }
}
