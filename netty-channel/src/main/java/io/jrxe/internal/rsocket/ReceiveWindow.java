package io.jrxe.internal.rsocket;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.queue.ByteQueue;
import io.jrxe.internal.queue.PagePool;
import io.jrxe.internal.runtime.MemoryBudget;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The inbound half of a stream: the unread bytes, and the buffers and credit that the peer is offered.
 *
 * <p>The buffers that it offers follow each other, and an rsocket fills each to its end. So a WRITE can only append, and
 * takes memory as it arrives. Its bytes can be read at once, and the length in its immediate is only checked.
 */
final class ReceiveWindow extends StreamMemory {
    /** A message takes no receive here, so credit is given long before it is needed. */
    static final int CREDITS = 1 << 14;

    private static final int MAX_OFFERS = 4;

    /** Each value at its own index, so that a lone byte takes the way of all others. */
    private static final ByteBuffer EVERY_BYTE = ByteBuffer.allocate(1 << Byte.SIZE);

    static {
        while (EVERY_BYTE.hasRemaining()) {
            EVERY_BYTE.put((byte) EVERY_BYTE.position());
        }
    }

    private final Rsocket owner;
    private final RsocketOptions options;

    // The unread bytes: first those in buffers, and then those in pages.
    private final ReadBuffers buffers = new ReadBuffers();
    private final ByteQueue queue;

    /** Where each offered buffer ends, by its number. */
    private final long[] ends = new long[MAX_OFFERS];

    private final WindowSize automatic;
    private int maxOffers = 1;
    private long offers;
    private long offeredEnd;
    private long received;
    private long announced;
    private long consumed;
    private int messages;
    private int messagesAtCredit;
    private boolean discarding;
    private boolean ended;

    ReceiveWindow(Rsocket owner, RsocketOptions options, PagePool pages, MemoryBudget budget) {
        automatic = new WindowSize(budget);
        this.owner = owner;
        this.options = options;
        queue = new ByteQueue(pages);
    }

    void start(long peerSlots) {
        maxOffers = (int) Math.min(MAX_OFFERS, peerSlots);
    }

    int unread() {
        return buffers.size() + queue.size();
    }

    /** How many buffers have been offered, the first included. */
    long offers() {
        return offers;
    }

    /** Whether enough has been read to be worth a buffer, and the slot for it is free. */
    boolean hasOffer() {
        boolean slotIsFree = offers < maxOffers || ends[(int) ((offers - maxOffers) % MAX_OFFERS)] <= received;
        return unoffered() >= size() / maxOffers && slotIsFree && !ended;
    }

    boolean owesCredit() {
        return messages - messagesAtCredit >= CREDITS / 2 && !ended;
    }

    /** Offers all the room that there is. */
    PeerBuffer offer(int key) {
        boolean isAutomatic = options.receiveBuffer == RsocketOptions.AUTOMATIC && !discarding;
        if (isAutomatic && offers == 0) {
            automatic.open();
        }
        PeerBuffer buffer = new PeerBuffer(indexOf(offeredEnd), key, unoffered());
        offeredEnd += buffer.length();
        ends[(int) (offers++ % MAX_OFFERS)] = offeredEnd;
        if (isAutomatic && consumed > 0) {
            automatic.onOffer(unread());
        }
        return buffer;
    }

    /** Returns the new limit. */
    char giveCredit() {
        messagesAtCredit = messages;
        return (char) (messages + CREDITS);
    }

    void onData(int claimed, long written) throws ProtocolException {
        announced += claimed;
        messages++;
        if (claimed == 0 || claimed != written || announced > received) {
            throw new ProtocolException("it announced " + claimed + " bytes that it did not append");
        }
    }

    void onEnd() throws ProtocolException {
        if (announced != received) {
            throw new ProtocolException("it appended bytes that it did not announce before its end");
        }
        ended = true;
    }

    void allocateWith(@Nullable ByteBufAllocator allocator, int bufferBytes) {
        buffers.allocateWith(allocator, bufferBytes);
    }

    boolean hasBuffer() {
        return buffers.size() > 0;
    }

    ByteBuf takeBuffer() {
        ByteBuf buffer = buffers.remove();
        consumed += buffer.readableBytes();
        return buffer;
    }

    /** There must be no buffer. */
    int read(ByteBuf target) {
        int length = Math.min(queue.size(), target.writableBytes());
        queue.remove(target, length);
        consumed += length;
        return length;
    }

    /** What has arrived can still be read. The peer is not held back for that. */
    void discardLaterBytes() {
        discarding = true;
    }

    void discardAll() {
        discarding = true;
        buffers.clear();
        queue.discard(queue.size());
        automatic.close();
    }

    @Override
    @DontInline
    public void write(int index, ByteBuffer source, int sourceOffset, int length) {
        if (admit(index, length)) {
            int direct = queue.size() == 0 ? buffers.append(source, sourceOffset, length, size()) : 0;
            queue.append(source, sourceOffset + direct, length - direct);
            owner.onInput();
        }
    }

    @Override
    public void writeByte(int index, byte value) {
        write(index, EVERY_BYTE, Byte.toUnsignedInt(value), 1);
    }

    @Override
    public void writeWord(int index, ByteBuffer source, int sourceOffset) {
        owner.onViolation("it sent an atomic WRITE");
    }

    /** Returns whether the bytes are to be kept. */
    private boolean admit(int index, int length) {
        if (ended) {
            owner.onViolation("it wrote after its end");
        } else if (positionOf(index, received) != received) {
            owner.onViolation("it did not write where the stream ends");
        } else if (length > offeredEnd - received) {
            owner.onViolation("it wrote more than it was offered");
        }
        received += length;
        return !owner.hasEnded() && !discarding;
    }

    private long unoffered() {
        return (discarding ? received : consumed) + size() - offeredEnd;
    }

    private int size() {
        int chosen = options.receiveBuffer;
        return chosen == RsocketOptions.AUTOMATIC ? automatic.bytes() : chosen;
    }
}
