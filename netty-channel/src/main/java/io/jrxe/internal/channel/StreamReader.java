package io.jrxe.internal.channel;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.rsocket.Rsocket;
import io.netty.buffer.AdaptiveByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import io.netty.channel.socket.SocketChannel;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Feeds a channel's pipeline from its rsocket: the bytes, and then the end. It runs on the event loop. */
public final class StreamReader {
    /** From this size on, bytes go straight to the pipeline's buffers. Row: {@code channel fetch-1m}. */
    private static final int LARGE_BUFFER_BYTES = 16 << 10;

    /** Those are allocated under the lane lock, on any thread, where no code of a user's may run. */
    private static final Set<Class<?>> NETTYS_ALLOCATORS = Set.of(
            AdaptiveRecvByteBufAllocator.class,
            FixedRecvByteBufAllocator.class,
            AdaptiveByteBufAllocator.class,
            PooledByteBufAllocator.class,
            UnpooledByteBufAllocator.class);

    private final SocketChannel channel;
    private final ReadInterest interest;
    private volatile boolean inputShutdown;
    private boolean sawEnd;
    private boolean sawFailure;
    private boolean closesAtEnd;
    private int largeBufferBytes;

    public StreamReader(SocketChannel channel, ReadInterest interest) {
        this.channel = channel;
        this.interest = interest;
    }

    public boolean isInputShutdown() {
        return inputShutdown;
    }

    public void onInputShutdown() {
        inputShutdown = true;
    }

    /**
     * A write has failed. TCP's channel would close at once, and drop what is unread. Here it is delivered first, even
     * to a paused reader, which may be waiting to become writable.
     */
    public void closeAtEnd() {
        closesAtEnd = true;
    }

    /** The end needs no {@code read()}, as on Netty's native transports, but it never overtakes a byte. */
    public boolean hasWork(Rsocket rsocket) {
        boolean ended = rsocket.isInputEnded();
        return rsocket.reader.hasBytes()
                ? interest.wantsRead() || closesAtEnd
                : ended && (!sawEnd || closesAtEnd || rsocket.hasFailed() != sawFailure);
    }

    /** Makes one round of reads, or delivers the end. */
    @DontInline
    public void read(Rsocket rsocket) {
        if (!hasWork(rsocket)) {
            return;
        }
        if (rsocket.reader.hasBytes()) {
            readBytes(rsocket);
            return;
        }
        IOException failure = sawFailure ? null : rsocket.failure();
        sawFailure |= failure != null;
        if (!sawEnd) {
            deliverEnd(failure);
        } else if (failure != null) {
            channel.pipeline().fireExceptionCaught(failure);
        }
        if (closesAtEnd || (failure != null && !channel.config().isAllowHalfClosure())) {
            close();
        }
    }

    @SuppressWarnings("deprecation") // the type of the handle that Netty gives
    private void readBytes(Rsocket rsocket) {
        ChannelPipeline pipeline = channel.pipeline();
        ByteBuf buffer = null;
        try {
            RecvByteBufAllocator.Handle handle = channel.unsafe().recvBufAllocHandle();
            handle.reset(channel.config());
            do {
                buffer = rsocket.reader.takeBuffer();
                if (buffer != null) {
                    handle.attemptedBytesRead(buffer.capacity());
                    handle.lastBytesRead(buffer.readableBytes());
                } else {
                    buffer = handle.allocate(channel.alloc());
                    handle.attemptedBytesRead(buffer.writableBytes());
                    handle.lastBytesRead(rsocket.reader.read(buffer));
                }
                handle.incMessagesRead(1);
                interest.satisfy();
                ByteBuf filled = buffer;
                buffer = null;
                pipeline.fireChannelRead(filled);
            } while (handle.continueReading() && rsocket.reader.hasBytes());
            handle.readComplete();
            pipeline.fireChannelReadComplete();
            follow(handle.guess(), rsocket);
        } catch (RuntimeException | Error e) {
            ReferenceCountUtil.release(buffer);
            pipeline.fireChannelReadComplete();
            pipeline.fireExceptionCaught(e);
            rsocket.cut("a read failed: " + e);
            close(); // without a buffer it would fail again at once, for ever
        }
    }

    private void follow(int guess, Rsocket rsocket) {
        boolean direct = guess >= LARGE_BUFFER_BYTES
                && interest.wantsRead()
                && NETTYS_ALLOCATORS.contains(
                        channel.config().getRecvByteBufAllocator().getClass())
                && NETTYS_ALLOCATORS.contains(channel.alloc().getClass());
        int bytes = direct ? guess : 0;
        if (bytes != largeBufferBytes) {
            largeBufferBytes = bytes;
            rsocket.reader.allocateWith(bytes == 0 ? null : channel.alloc(), bytes);
        }
    }

    private void deliverEnd(@Nullable IOException failure) {
        ChannelPipeline pipeline = channel.pipeline();
        boolean wasShutdown = inputShutdown;
        sawEnd = true;
        inputShutdown = true;
        if (interest.wantsRead()) {
            interest.satisfy();
            pipeline.fireChannelReadComplete();
        }
        if (failure != null && channel.isOpen()) {
            pipeline.fireExceptionCaught(failure);
        }
        if (!channel.config().isAllowHalfClosure()) {
            if (!wasShutdown) {
                close();
            }
        } else if (channel.isOpen()) {
            if (!wasShutdown) {
                pipeline.fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
            }
            pipeline.fireUserEventTriggered(ChannelInputShutdownReadComplete.INSTANCE);
        }
    }

    private void close() {
        channel.unsafe().close(channel.unsafe().voidPromise());
    }
}
