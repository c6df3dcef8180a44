package io.jrxe.internal.rsocket;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.lane.Lane;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import org.jspecify.annotations.Nullable;

/** The reader's side of an {@link Rsocket}. Its public methods take the lane lock if they need it, and the others are called under it. */
public final class RsocketInput {
    private final Lane lane;
    private final ReceiveWindow window;
    private final Runnable sendOffer;
    private volatile boolean hasBytes;
    private volatile boolean hasBuffer;

    RsocketInput(Lane lane, ReceiveWindow window, Runnable sendOffer) {
        this.lane = lane;
        this.window = window;
        this.sendOffer = sendOffer;
    }

    public boolean hasBytes() {
        return hasBytes;
    }

    /** From now on bytes go straight to buffers of this size, unless earlier ones wait in pages. With null they do not. */
    public void allocateWith(@Nullable ByteBufAllocator allocator, int bufferBytes) {
        lane.run(() -> window.allocateWith(allocator, bufferBytes));
    }

    /** The next bytes, if they went straight to a buffer. Otherwise {@link #read} has them. */
    public @Nullable ByteBuf takeBuffer() {
        if (!hasBuffer) {
            return null;
        }
        lane.enter();
        try {
            ByteBuf buffer = window.takeBuffer();
            onRead();
            return buffer;
        } finally {
            lane.exit();
        }
    }

    /** Moves what there is, as far as it fits, and returns how many bytes that was. */
    @DontInline
    public int read(ByteBuf target) {
        lane.enter();
        try {
            int length = window.read(target);
            onRead();
            return length;
        } finally {
            lane.exit();
        }
    }

    /** Returns whether these are the first unread bytes. */
    boolean onBytes() {
        boolean first = !hasBytes;
        if (first) {
            publish();
        }
        return first;
    }

    void discard() {
        window.discardAll();
        publish();
    }

    private void onRead() {
        publish();
        if (window.hasOffer()) {
            sendOffer.run();
        }
    }

    private void publish() {
        hasBuffer = window.hasBuffer();
        hasBytes = window.unread() > 0;
    }
}
