package io.jrxe.internal.channel;

import static java.util.Objects.requireNonNull;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.rsocket.Rsocket;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.FileRegion;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import org.jspecify.annotations.Nullable;

/**
 * Copies or lends a channel's flushed messages to its rsocket, and completes their writes, in order. A write succeeds once it is copied.
 * If it was lent, or while the rsocket {@linkplain Rsocket#isDraining drains}, it succeeds once it is acknowledged. It runs on the event loop.
 */
public final class StreamWriter {
    /** A listener may write the next message, for ever. A round makes no system call here, so a spin takes this many. */
    private static final int ROUNDS_PER_SPIN = 16;

    /** Netty's traffic shapers use the lowest of these flags. */
    private static final int WRITABILITY_FLAG = 31;

    private final ChannelOutboundBuffer outbound;
    private final Copier copier = new Copier();
    private @Nullable Rsocket rsocket;

    /** How many bytes of the first flushed messages are copied or lent, but not yet reported as written. */
    private int copied;

    private @Nullable IOException failure;
    private boolean hasLent;
    private boolean reporting;
    private boolean finished;
    private int writesAtFinish;

    public StreamWriter(ChannelOutboundBuffer outbound) {
        this.outbound = outbound;
    }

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
     * @throws IOException from when none of the remaining writes can succeed
     */
    @DontInline
    public boolean write(Rsocket connected, int spins) throws IOException {
        rsocket = connected;
        if (reporting) {
            return false; // a listener has flushed in the middle of finish, which copies that too
        }
        for (long rounds = (long) spins * ROUNDS_PER_SPIN; !finished && !outbound.isEmpty(); rounds--) {
            if (rounds == 0) {
                return true;
            }
            boolean full = failure == null && copier.copyFlushed() == Stop.FULL;
            if (!reportCopied(connected) || full) {
                return false;
            } else if (failure != null && !finished && !outbound.isEmpty()) {
                throw failure;
            }
        }
        return false;
    }

    /**
     * Fails the flushed writes without closing the channel, and keeps it unwritable so that producers stop. Returns whether
     * their listeners have flushed more.
     */
    public boolean failFlushed(IOException cause) {
        outbound.setUserDefinedWritability(WRITABILITY_FLAG, false);
        copied = 0;
        for (int left = outbound.size(); left > 0; left--) {
            outbound.remove(cause);
        }
        return !outbound.isEmpty();
    }

    /**
     * The output is about to end. TCP's buffers would hold what was flushed, so that is copied though the peer has no room
     * for it yet. Those writes succeed only by {@link #onDelivered}.
     */
    public void finish(Rsocket connected) {
        if (hasLent && !finished) {
            connected.copyLoans();
            if (!reporting) {
                reportCopied(connected);
            }
        }
        if (finished) {
            return;
        }
        rsocket = connected;
        finished = true;
        if (failure == null && copier.copyFlushed() == Stop.END) {
            writesAtFinish = outbound.size();
        } else {
            connected.cut("the output was ended with more flushed bytes than could be kept");
        }
    }

    /** The peer has acknowledged all that was copied up to {@link #finish}. */
    public void onDelivered() {
        while (writesAtFinish > 0) {
            writesAtFinish--;
            outbound.remove();
        }
    }

    /** Returns false if some must wait for their ACK. */
    private boolean reportCopied(Rsocket connected) {
        if (!hasLent && !connected.isDraining()) {
            report(copied);
            return true;
        }
        IOException ended = connected.writeFailureIfOver();
        long unsettled = connected.unsettled();
        hasLent &= unsettled > 0;
        report((int) Math.max(0, copied - unsettled));
        if (copied > 0 && failure == null) {
            failure = ended;
        }
        return copied == 0 || ended != null;
    }

    /** A listener may end the output at any call of {@code outbound}, so {@link #copied} is right before each. */
    private void report(int bytes) {
        reporting = true;
        try {
            removeWritten(bytes);
        } finally {
            reporting = false;
        }
    }

    private void removeWritten(int bytes) {
        for (int left = bytes; !finished && (left > 0 || failure == null); ) {
            Object message = outbound.current();
            if (message instanceof ByteBuf whole && whole.readableBytes() <= left) {
                int length = whole.readableBytes();
                outbound.progress(length);
                if (!finished) {
                    left -= length;
                    copied -= length;
                    outbound.remove();
                }
            } else if (left > 0) {
                int length = left;
                left = 0;
                copied -= length;
                if (message instanceof ByteBuf part) {
                    part.skipBytes(length);
                }
                outbound.progress(length);
            } else if (message instanceof FileRegion region && copied == 0 && isTransferred(region)) {
                outbound.remove();
            } else {
                return;
            }
        }
    }

    private static boolean isTransferred(FileRegion region) {
        return region.transferred() >= region.count();
    }

    /** Why a copy stopped. */
    private enum Stop {
        END,
        FULL,
        /** It can go on once the copied writes are reported, unless it has failed. */
        EARLY
    }

    /** Walks over the flushed messages, past the bytes that are copied already. */
    private final class Copier implements ChannelOutboundBuffer.MessageProcessor, WritableByteChannel {
        private static final int UNLOCKED = -1;

        /** How much it has copied in this hold of the lane lock, which serves many short messages. */
        private int heldBytes = UNLOCKED;

        private long seen;
        private Stop stop = Stop.END;

        Stop copyFlushed() {
            seen = 0;
            stop = Stop.END;
            try {
                try {
                    outbound.forEachFlushedMessage(this);
                } finally {
                    unlock();
                }
                return stop;
            } catch (Exception | Error e) {
                failure = e instanceof IOException known ? known : new IOException("Cannot write: " + e, e);
                requireNonNull(rsocket).cut("a write failed: " + e);
                return Stop.EARLY;
            }
        }

        @Override
        public boolean processMessage(Object message) throws IOException {
            if (message instanceof ByteBuf bytes) {
                copy(bytes);
            } else {
                copy((FileRegion) message);
            }
            return stop == Stop.END;
        }

        private void copy(ByteBuf bytes) throws IOException {
            long start = seen;
            seen += bytes.readableBytes();
            while (copied < seen && stop == Stop.END) {
                append(bytes, (int) (copied - start), !finished);
            }
        }

        /** A region does not tell how much of it has been reported, so it is never counted among other messages. */
        private void copy(FileRegion region) throws IOException {
            unlock();
            if (seen > 0 && !finished) {
                stop = Stop.EARLY;
                return;
            }
            while (!isTransferred(region) && stop == Stop.END) {
                if (region.transferTo(this, region.transferred()) <= 0 && stop == Stop.END) {
                    stop = Stop.EARLY;
                }
            }
            seen = copied;
            if (stop == Stop.END && !finished) {
                stop = Stop.EARLY;
            }
        }

        private int append(ByteBuf bytes, int offset, boolean mayLend) throws IOException {
            Rsocket to = requireNonNull(rsocket);
            if (heldBytes == UNLOCKED) {
                to.lane.enter();
                heldBytes = 0;
            }
            int lent = mayLend ? to.lend(bytes, offset) : 0;
            int length = lent > 0 ? lent : to.write(bytes, offset, finished);
            hasLent |= lent > 0;
            copied += length;
            heldBytes += length;
            if (length == 0) {
                stop = Stop.FULL;
            } else if (heldBytes >= Rsocket.MAX_COPY_BYTES) {
                unlock();
            }
            return length;
        }

        private void unlock() {
            if (heldBytes != UNLOCKED) {
                heldBytes = UNLOCKED;
                requireNonNull(rsocket).lane.exit();
            }
        }

        @Override
        public int write(ByteBuffer source) throws IOException {
            try {
                int length = source.hasRemaining() ? append(Unpooled.wrappedBuffer(source), 0, false) : 0;
                source.position(source.position() + length);
                return length;
            } finally {
                unlock();
            }
        }

        @Override
        public boolean isOpen() {
            return true;
        }

        @Override
        public void close() {}
    }
}
