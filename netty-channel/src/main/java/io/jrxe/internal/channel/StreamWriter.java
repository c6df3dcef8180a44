package io.jrxe.internal.channel;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.rsocket.Rsocket;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.FileRegion;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;

/** Copies a channel's flushed messages to its rsocket. A write succeeds once it is copied. It runs on the event loop. */
public final class StreamWriter {
    /** A listener may write the next message, for ever. A write is only a copy here, so a spin takes this many. */
    private static final int WRITES_PER_SPIN = 16;

    private StreamWriter() {}

    public static Object check(Object message) {
        if (message instanceof ByteBuf || message instanceof FileRegion) {
            return message;
        }
        throw new UnsupportedOperationException(
                "unsupported message type: " + message.getClass().getSimpleName() + " (expected: ByteBuf, FileRegion)");
    }

    /**
     * Leaves what does not fit where it is, which makes the channel unwritable in time.
     *
     * @return true if the channel should try again soon, since the rsocket will not say when
     */
    @DontInline
    public static boolean write(ChannelOutboundBuffer outbound, Rsocket rsocket, int spins) throws IOException {
        long writesLeft = (long) spins * WRITES_PER_SPIN;
        for (Object message = outbound.current(); message != null; message = outbound.current()) {
            if (writesLeft-- == 0) {
                return true;
            } else if (message instanceof ByteBuf bytes) {
                int length = bytes.isReadable() ? rsocket.write(bytes) : 0;
                if (length == bytes.readableBytes()) {
                    outbound.progress(length);
                    outbound.remove();
                } else if (length > 0) {
                    bytes.skipBytes(length);
                    outbound.progress(length);
                } else {
                    return false;
                }
            } else if (message instanceof FileRegion region && region.transferred() < region.count()) {
                Sink sink = new Sink(rsocket);
                long length = region.transferTo(sink, region.transferred());
                if (length <= 0) {
                    return !sink.full;
                }
                outbound.progress(length);
            } else {
                outbound.remove();
            }
        }
        return false;
    }

    private static final class Sink implements WritableByteChannel {
        private final Rsocket rsocket;
        boolean full;

        Sink(Rsocket rsocket) {
            this.rsocket = rsocket;
        }

        @Override
        public int write(ByteBuffer source) throws IOException {
            if (!source.hasRemaining()) {
                return 0;
            }
            int length = rsocket.write(Unpooled.wrappedBuffer(source));
            source.position(source.position() + length);
            full = length == 0;
            return length;
        }

        @Override
        public boolean isOpen() {
            return true;
        }

        @Override
        public void close() {}
    }
}
