package io.jrxe.uverbs.ring;

import io.jrxe.uverbs.abi.Layout;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.IntConsumer;

/** The words by which a context's program posts and arms without a call ({@code jrxe_doorbells}). Guarded by the lane lock. */
public final class Doorbells {
    public static final int HANDLES = Layout.DOORBELLS.field("states").size() / Integer.BYTES;
    public static final int TAKES_SENDS = 1, IS_CQ = 2, ARMED_SOLICITED = 4, ARMED = 8;

    private static final VarHandle INTS = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());
    private static final VarHandle LONGS = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());
    private static final int SIGNALLED = Layout.DOORBELLS.offset("signalled");
    private static final int RUNG = Layout.DOORBELLS.offset("rung");
    private static final int STATES = Layout.DOORBELLS.offset("states");

    private final ByteBuffer words;
    private int highestSender;

    public Doorbells(ByteBuffer words) {
        this.words = words;
    }

    public void setState(int handle, int state) {
        INTS.setVolatile(words, STATES + handle * Integer.BYTES, state);
        if (state == TAKES_SENDS) {
            highestSender = Math.max(highestSender, handle);
        }
    }

    /** Follows a new entry of a CQ. Returns whether that was armed for it, which it then no longer is. */
    public boolean disarm(int handle, boolean solicited) {
        int at = STATES + handle * Integer.BYTES;
        VarHandle.fullFence(); // the program arms and then polls, so one of us sees the other
        boolean armed = ((int) INTS.getVolatile(words, at) & (solicited ? ARMED | ARMED_SOLICITED : ARMED)) != 0;
        if (armed) {
            INTS.setVolatile(words, at, IS_CQ);
        }
        return armed;
    }

    /** Rings as the program would. Returns whether the eventfd must be written. */
    public boolean ring(int handle) {
        long unused = (long) LONGS.getAndBitwiseOr(words, RUNG + handle / Long.SIZE * Long.BYTES, 1L << handle);
        return (int) INTS.getAndSet(words, SIGNALLED, 1) == 0;
    }

    /** Passes on each handle that has been rung. From now on a ring writes the eventfd again. */
    public void takeRung(IntConsumer rung) {
        INTS.setVolatile(words, SIGNALLED, 0);
        for (int first = 0, at = RUNG; first <= highestSender; first += Long.SIZE, at += Long.BYTES) {
            if ((long) LONGS.getVolatile(words, at) != 0) {
                for (long bits = (long) LONGS.getAndSet(words, at, 0L); bits != 0; bits &= bits - 1) {
                    rung.accept(first + Long.numberOfTrailingZeros(bits));
                }
            }
        }
    }
}
