package io.jrxe.tools.rstream;

import io.jrxe.tools.common.Failure;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;

/** What each end sends: bytes that count up, through all tests and connections of a run. For one thread at a time. */
final class BytePattern {
    private static final int PERIOD = 256;
    private static final int PIECE_BYTES = 1 << 20;

    private final ByteBuf bytes =
            Unpooled.unreleasableBuffer(Unpooled.wrappedBuffer(ByteBuffer.allocateDirect(PIECE_BYTES + PERIOD)));
    private long sent;
    private long checked;

    BytePattern() {
        for (int i = 0; i < bytes.capacity(); i++) {
            bytes.setByte(i, i);
        }
    }

    /** The next bytes to send: so many, or fewer if that is very many. */
    ByteBuf next(long most) {
        ByteBuf piece = bytes.slice((int) (sent % PERIOD), (int) Math.min(most, PIECE_BYTES));
        sent += piece.readableBytes();
        return piece;
    }

    void check(ByteBuf received) {
        while (received.isReadable()) {
            int length = Math.min(received.readableBytes(), PIECE_BYTES);
            if (!ByteBufUtil.equals(received, received.readerIndex(), bytes, (int) (checked % PERIOD), length)) {
                while (received.readByte() == (byte) checked) {
                    checked++;
                }
                throw new Failure("data verification failed byte " + checked + "; give both ends -T v");
            }
            received.skipBytes(length);
            checked += length;
        }
    }
}
