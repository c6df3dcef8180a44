package io.jrxe.internal.transport.rc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.transport.io.IoContext;
import io.jrxe.internal.transport.io.TimerHeap;
import io.jrxe.internal.wire.Packet;
import java.nio.ByteBuffer;

/**
 * Requests that wait a moment for a receive, unacknowledged, as if they were still on the wire. A burst can outnumber
 * the receives of an owner that keeps up with it, and an RNR NAK would then cost a pause and a resend.
 */
final class RnrBacklog extends TimerHeap.Entry {
    /** After this long without a new receive, the peer gets its RNR NAK. */
    private static final long WAIT_NS = MILLISECONDS.toNanos(2);

    private static final int MIN_BYTES = 8 << 10;
    private static final int MAX_BYTES = 512 << 10;
    private static final int MAX_BYTES_OF_DEVICE = 16 << 20;
    private static final Packet NONE = new Packet(ByteBuffer.allocate(0));

    private final RcResponder responder;
    private final IoContext io;

    /** Its buffer has each packet after its length, from {@link #head} to {@link #tail}. */
    private Packet packet = NONE;

    private int head;
    private int tail;
    private long deadlineNs;

    RnrBacklog(RcResponder responder) {
        super(responder.qp::abort);
        this.responder = responder;
        io = responder.io;
    }

    boolean isEmpty() {
        return head == tail;
    }

    /** Returns false if there is no room. */
    @DontInline
    boolean add(Packet arrived) {
        int length = arrived.length();
        if (!makeRoom(Integer.BYTES + length)) {
            return false;
        }
        if (isEmpty()) {
            restartTimer();
        }
        arrived.copyTo(packet.buffer.putInt(tail, length), tail + Integer.BYTES);
        tail += Integer.BYTES + length;
        return true;
    }

    /** Executes the requests in order: until one finds no receive, or else all of them. */
    void replay(boolean mayWait) {
        while (!isEmpty()) {
            int length = packet.buffer.getInt(head);
            packet.wrap(head + Integer.BYTES, length);
            if (!responder.process(packet, mayWait) || isEmpty()) {
                return;
            }
            head += Integer.BYTES + length;
            restartTimer();
        }
    }

    void discard() {
        io.timers.cancel(this);
        io.backlogBytes -= packet.buffer.capacity();
        packet = NONE;
        head = 0;
        tail = 0;
    }

    /** The buffer goes too, so that an idle QP holds none. */
    @Override
    public void expire() {
        if (io.now() - deadlineNs < 0) {
            io.timers.setRoughly(this, deadlineNs);
        } else {
            replay(false);
            discard();
        }
    }

    private void restartTimer() {
        deadlineNs = io.now() + WAIT_NS;
        io.timers.setRoughly(this, deadlineNs);
    }

    private boolean makeRoom(int bytes) {
        ByteBuffer old = packet.buffer;
        if (tail + bytes <= old.capacity()) {
            return true;
        }
        int used = tail - head;
        if (2 * used + bytes > old.capacity()) {
            int growth = Math.max(MIN_BYTES, old.capacity());
            if (old.capacity() + growth > MAX_BYTES || io.backlogBytes + growth > MAX_BYTES_OF_DEVICE) {
                return false;
            }
            packet = new Packet(ByteBuffer.allocate(old.capacity() + growth));
            io.backlogBytes += growth;
        }
        packet.buffer.put(0, old, head, used);
        head = 0;
        tail = used;
        return true;
    }
}
