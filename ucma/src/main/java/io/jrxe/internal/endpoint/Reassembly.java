package io.jrxe.internal.endpoint;

import static io.jrxe.internal.runtime.MessageBudget.MAX_MESSAGE_BYTES;

import io.jrxe.internal.device.InnerQp;
import io.jrxe.internal.memory.BufferChain;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.queue.ByteQueue;
import io.jrxe.internal.queue.Cqe;
import io.jrxe.internal.queue.MessageSink;
import io.jrxe.internal.queue.PagePool;
import io.jrxe.internal.queue.Ring;
import io.jrxe.internal.runtime.MessageBudget;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Takes messages of any length as their packets arrive: straight into the buffer of a call that waits, or else into pages,
 * under the stack's {@link MessageBudget}. Guarded by the lane lock.
 */
final class Reassembly implements MessageSink, MessageStore {
    /** So much needs no budget, so that short messages never wait for other endpoints. */
    private static final int OWN_BYTES = 32 << 10;
    /** The least that it takes of the budget, whose monitor all lanes share. */
    private static final int STEP_BYTES = 64 << 10;

    // No message begins behind so much that is unread.
    private static final int MAX_UNREAD = 64;
    private static final int MAX_UNREAD_BYTES = 1 << 20;

    private final PagePool pages;
    private final PagedMessages paged;
    private final ByteQueue bytes;
    private final InnerQp qp;
    private final CallList takers;
    private final MessageBudget.Claim claim;

    /** Whole messages, some of whose completions may not have reached the inbox. */
    private int unread;

    private int arrived;
    private boolean hasRefused;
    private boolean wantsBudget;

    // The call whose buffer has the oldest message, or as much of it as has arrived.
    private @Nullable Call direct;
    private BufferChain directMemory = BufferChain.NONE;

    Reassembly(EndpointDevice device, InnerQp qp, InetAddress peer, CallList takers, PagedMessages paged) {
        this.paged = paged;
        bytes = paged.bytes;
        this.qp = qp;
        this.takers = takers;
        pages = device.context.pages(qp.lane);
        claim = device.context.rxe.messageBudget.open(
                peer, qp.lane::defer, () -> device.runtime.later(this::onReserved));
    }

    @Override
    public boolean takesMessage() {
        return admit(unread == 0 || (unread < MAX_UNREAD && bytes.size() < MAX_UNREAD_BYTES && !claim.isReserved()));
    }

    @Override
    public long capacity() {
        long most = isArrivingDirect() ? directMemory.length() : arrived + Math.min(allowance(), bytes.spareBytes());
        return Math.min(most, MAX_MESSAGE_BYTES);
    }

    @Override
    public boolean makeRoom(long length) throws Fault {
        if (length > MAX_MESSAGE_BYTES) {
            throw new Fault(
                    Fault.Category.TOO_LONG,
                    "a message is longer than the " + MAX_MESSAGE_BYTES + " bytes that an endpoint takes by default");
        } else if (length == 0 || (unread == 0 && goesDirect(length))) {
            return true;
        }
        long missing = length - arrived - allowance();
        wantsBudget = missing > 0 && !claim.tryTake(Math.max(STEP_BYTES, Math.min(arrived, MAX_UNREAD_BYTES)));
        askIfReaderWaits();
        return admit(length - arrived <= allowance() && (length - arrived <= bytes.spareBytes() || pages.prepare()));
    }

    @Override
    public void append(ByteBuffer source, int offset, int length) throws Fault {
        if (isArrivingDirect()) {
            directMemory.write(arrived, source, offset, length);
        } else {
            bytes.append(source, offset, length);
        }
        arrived += length;
    }

    @Override
    public void endMessage() {
        unread++;
        arrived = 0;
    }

    @Override
    public boolean isIn(Call taker) {
        return taker == direct;
    }

    @Override
    public byte[] copy(Cqe entry) {
        return paged.copy(entry);
    }

    @Override
    public void copy(Cqe entry, ByteBuffer into) throws Fault {
        paged.copy(entry, into);
    }

    @Override
    public void release(Cqe entry) {
        if (direct == null) {
            paged.release(entry);
        }
        forgetDirect();
        unread--;
        claim.keep(Math.max(0, bytes.size() - OWN_BYTES));
        resume();
    }

    @Override
    public void onTaker() {
        if (wantsBudget) {
            askIfReaderWaits();
            resume();
        }
    }

    @Override
    public void onUnread() {
        if (claim.isReserved()) {
            claim.tradeReservation(Math.max(0, bytes.size() - OWN_BYTES));
        }
    }

    @Override
    public void onLeaving(Call taker) throws Fault {
        if (taker == direct) {
            moveToPages();
        }
        if (takers.size() == 1) {
            claim.stopAsking();
        }
    }

    /** What is unread is its owner's from now on, like any other object. */
    @Override
    public void stop(Ring<Cqe> whole, PagedMessages kept) {
        hasRefused = false;
        forgetDirect();
        claim.keep(0);
        kept.keepOnly(whole);
        pages.shrink();
    }

    private boolean admit(boolean hasRoom) {
        hasRefused |= !hasRoom;
        return hasRoom;
    }

    /** How many more bytes the pages may take. */
    private long allowance() {
        return OWN_BYTES + claim.bytes() - bytes.size();
    }

    /** Only a message that will be read at once may have a reservation, since others wait for it. */
    private void askIfReaderWaits() {
        if (wantsBudget && unread == 0 && takers.size() > 0) {
            claim.askForReservation();
        } else {
            claim.stopAsking();
        }
    }

    private void onReserved() {
        qp.lane.run(() -> {
            resume();
            qp.lane.flush();
        });
    }

    private void resume() {
        if (hasRefused) {
            hasRefused = false;
            qp.receivesPosted();
        }
    }

    private boolean isArrivingDirect() {
        return direct != null && unread == 0;
    }

    /** Moves what has arrived to the first taker's buffer if this length fits there, and out of it if not. */
    private boolean goesDirect(long length) throws Fault {
        Call taker = takers.peek();
        ByteBuffer buffer = taker == null ? null : taker.buffer;
        if (buffer == null || length > buffer.remaining()) {
            moveToPages();
        } else if (direct == null && !claim.isOverdrawn()) {
            BufferChain memory = BufferChain.ofSlice(buffer);
            // A file may shrink, and the message with it.
            if (!memory.mapsFile()) {
                bytes.copyTo(memory, arrived);
                bytes.discard(arrived);
                claim.keep(0);
                wantsBudget = false;
                direct = taker;
                directMemory = memory;
            }
        }
        return direct != null;
    }

    /** These bytes are acknowledged, so the budget cannot refuse them. */
    private void moveToPages() throws Fault {
        if (direct != null) {
            claim.take(Math.max(0, arrived - allowance()));
            bytes.appendStartOf(directMemory, arrived);
            forgetDirect();
        }
    }

    private void forgetDirect() {
        direct = null;
        directMemory = BufferChain.NONE;
    }
}
