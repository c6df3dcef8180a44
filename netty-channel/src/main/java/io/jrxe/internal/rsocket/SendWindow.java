package io.jrxe.internal.rsocket;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.memory.Confinement;
import io.jrxe.internal.memory.Mr;
import io.jrxe.internal.queue.ByteQueue;
import io.jrxe.internal.queue.PagePool;
import io.jrxe.internal.queue.SendWr;
import io.netty.buffer.ByteBuf;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;

/**
 * The outbound half of a stream: the unacknowledged bytes, and the buffers and credit that the peer has offered. Its
 * {@link #room} is only what the peer has room for, so such a byte arrives whether or not the peer reads.
 */
final class SendWindow extends StreamMemory {
    static final int SLOTS = 4;
    /** A long message saves system calls, but its memory is free only when all of it is acknowledged. */
    static final int MAX_MESSAGE_BYTES = 256 << 10;

    /** A copy of fewer bytes costs no more than lending them. Row: {@code channel fetch-1m}. */
    private static final int MIN_LOAN_BYTES = 64 << 10;
    /** What one core copies. */
    private static final int COPIED_BYTES_PER_NS = 10;

    private static final int MIN_AUTOMATIC_BYTES = 2 * MAX_MESSAGE_BYTES;

    /** The peer writes its offers here. Each is copied out at its completion, since the peer could change it later. */
    final ByteBuffer slots = ByteBuffer.allocate(SLOTS * PeerBuffer.BYTES).order(ByteOrder.LITTLE_ENDIAN);

    private final RsocketOptions options;
    private final ByteQueue queue;
    private final ArrayDeque<PeerBuffer> buffers = new ArrayDeque<>(SLOTS);
    private int nextSlot = 1;
    private long usedOfFirst;
    private long offeredEnd;
    private long posted;
    private long acknowledged;
    private char messages;
    private char creditLimit;
    private boolean hasCreditUpdate;

    /** Lent bytes, and those behind them, that were freed with no ACK. Their writes must fail. */
    private int lostBytes;

    SendWindow(RsocketOptions options, PagePool pages) {
        this.options = options;
        queue = new ByteQueue(pages);
    }

    /** Offers and credit may have overtaken the event that tells of the connection. */
    void start(ConnectionData peer) {
        buffers.addFirst(peer.firstBuffer());
        offeredEnd += peer.firstBuffer().length();
        if (!hasCreditUpdate) {
            creditLimit = (char) peer.creditLimit();
        }
    }

    void onCredit(int limit, long payloadLength) throws ProtocolException {
        creditLimit = (char) limit;
        hasCreditUpdate = true;
        if (payloadLength == 0) {
            return;
        }
        int at = nextSlot * PeerBuffer.BYTES;
        PeerBuffer buffer = PeerBuffer.readFrom(slots, at);
        if (payloadLength != PeerBuffer.BYTES || buffer.length() == 0) {
            throw new ProtocolException("it did not offer a buffer in slot " + nextSlot + ", whose turn it was");
        } else if (buffers.size() >= SLOTS) {
            throw new ProtocolException("it offered more buffers than there are slots");
        }
        slots.putLong(at, 0).putLong(at + Long.BYTES, 0);
        nextSlot = (nextSlot + 1) % SLOTS;
        buffers.addLast(buffer);
        offeredEnd += buffer.length();
    }

    /** How many bytes may be appended. An automatic size keeps the path full, and queues little behind that. */
    int room(long congestionWindow) {
        long size = options.sendBuffer;
        if (size == RsocketOptions.AUTOMATIC) {
            size = Math.max(MIN_AUTOMATIC_BYTES, Math.min(RsocketOptions.MAX_AUTOMATIC_BYTES, 2 * congestionWindow));
        }
        long room = Math.min(size - queue.size(), offeredEnd - queue.tail());
        return (int) Math.max(0, Math.min(room, coveredByCredit() - unposted()));
    }

    /** At least this many bytes can be posted without more credit. Each later buffer may cost a message that is short. */
    private long coveredByCredit() {
        int credit = (char) (creditLimit - messages);
        if (credit > SLOTS) {
            return (long) (credit - SLOTS) * MAX_MESSAGE_BYTES;
        }
        return credit == 0 || buffers.isEmpty()
                ? 0
                : Math.min(MAX_MESSAGE_BYTES, buffers.element().length() - usedOfFirst);
    }

    void append(ByteBuf source, int offset, int length) {
        queue.appendReadable(source, offset, length);
    }

    /** A lent write waits for its ACK, which must not take longer than its copy would. */
    static boolean isWorthLending(ByteBuf source, long rttNs) {
        int length = source.readableBytes();
        return length >= MIN_LOAN_BYTES && length / COPIED_BYTES_PER_NS >= rttNs && source.nioBufferCount() == 1;
    }

    /** Takes the readable bytes from an offset on, as far as there is room, and returns how many. */
    int lend(ByteBuf source, int offset, int room) {
        ByteBuffer part = source.nioBuffer(
                        source.readerIndex() + offset, Math.min(room, source.readableBytes() - offset))
                .slice();
        if (room == 0 || Confinement.isConfined(part)) {
            return 0;
        }
        queue.lend(part);
        return part.capacity();
    }

    /** See {@link ByteQueue#fromFirstLoan}. */
    int fromFirstLoan() {
        return lostBytes + queue.fromFirstLoan();
    }

    /** See {@link ByteQueue#endLoans}. */
    void endLoans(boolean copy) {
        queue.endLoans(copy);
    }

    long written() {
        return queue.tail();
    }

    long acknowledged() {
        return acknowledged;
    }

    long unacknowledged() {
        return queue.tail() - acknowledged;
    }

    boolean hasBytesInFlight() {
        return posted > acknowledged;
    }

    long unposted() {
        return queue.tail() - posted;
    }

    /** A peer could take credit back, and the last bytes may be ahead of its offers. */
    boolean hasMessage() {
        return unposted() > 0 && messages != creditLimit && !buffers.isEmpty();
    }

    /** Describes the next message, whose id is its length. */
    void nextMessage(SendWr wr, Mr region) {
        PeerBuffer buffer = buffers.element();
        int length = (int) Math.min(Math.min(MAX_MESSAGE_BYTES, unposted()), buffer.length() - usedOfFirst);
        wr.id = length;
        wr.immediateOrKey = Immediate.DATA | length;
        wr.remoteAddress = buffer.address() + usedOfFirst;
        wr.rkey = buffer.key();
        wr.local.add(region, indexOf(posted), length);
        posted += length;
        messages++;
        usedOfFirst += length;
        if (usedOfFirst == buffer.length()) {
            buffers.remove();
            usedOfFirst = 0;
        }
    }

    void onAcknowledged(int length) {
        acknowledged += length;
        queue.discard(length);
    }

    /** Once the queue pair is gone. */
    void free() {
        lostBytes = fromFirstLoan();
        queue.discard(queue.size());
    }

    @Override
    @DontInline
    public void read(int index, ByteBuffer target, int targetOffset, int length) {
        queue.copy(positionOf(index, queue.head()), target, targetOffset, length);
    }
}
