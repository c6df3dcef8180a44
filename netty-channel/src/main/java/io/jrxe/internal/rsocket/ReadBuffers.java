package io.jrxe.internal.rsocket;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.util.ReferenceCountUtil;
import java.nio.ByteBuffer;
import java.util.LinkedList;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Unread bytes that went straight from their packets to the buffers that the pipeline will get. Guarded by the lane lock. */
final class ReadBuffers {
    @SuppressWarnings("JdkObsolete") // an ArrayDeque that has no memory to grow loses all that it holds
    private final Queue<ByteBuf> buffers = new LinkedList<>();

    private @Nullable ByteBufAllocator allocator;
    private int bufferBytes;
    private int size;

    // The buffer that is being filled.
    private @Nullable ByteBuf last;
    private @Nullable ByteBuffer lastView;

    /** With null, no further buffer is begun. */
    void allocateWith(@Nullable ByteBufAllocator newAllocator, int newBufferBytes) {
        allocator = newAllocator;
        bufferBytes = newBufferBytes;
    }

    int size() {
        return size;
    }

    /**
     * Returns how many of the bytes it has taken.
     *
     * @param windowBytes what the budget has paid for. A buffer that is hardly begun must not take more
     */
    int append(ByteBuffer source, int offset, int length, int windowBytes) {
        int done = 0;
        while (done < length && ((last != null && last.isWritable()) || (bufferBytes <= windowBytes && addBuffer()))) {
            ByteBuf buffer = requireNonNull(last);
            int part = Math.min(length - done, buffer.writableBytes());
            requireNonNull(lastView).put(buffer.writerIndex(), source, offset + done, part);
            buffer.writerIndex(buffer.writerIndex() + part);
            done += part;
            size += part;
        }
        return done;
    }

    ByteBuf remove() {
        ByteBuf first = buffers.remove();
        size -= first.readableBytes();
        if (buffers.isEmpty()) {
            last = null;
            lastView = null;
        }
        return first;
    }

    void clear() {
        allocator = null;
        while (!buffers.isEmpty()) {
            remove().release();
        }
    }

    private boolean addBuffer() {
        if (allocator == null) {
            return false;
        }
        ByteBuf fresh = null;
        try {
            fresh = allocator.ioBuffer(bufferBytes);
            ByteBuffer view = fresh.nioBuffer(0, fresh.capacity());
            buffers.add(fresh);
            last = fresh;
            lastView = view;
            return true;
        } catch (RuntimeException | OutOfMemoryError e) {
            ReferenceCountUtil.release(fresh);
            allocator = null; // the reader meets the same failure, on its own thread
            return false;
        }
    }
}
