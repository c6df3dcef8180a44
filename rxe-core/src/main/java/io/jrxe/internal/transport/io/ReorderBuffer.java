package io.jrxe.internal.transport.io;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.UdpAddress;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Packets of one PSN sequence that wait for their turn, in memory of the lane's {@link PacketPool}. */
public final class ReorderBuffer extends TimerHeap.Entry {
    public static final int MAX_BYTES = PacketPool.CAPACITY / 2;

    /** How far beyond the expected PSN a packet may be. */
    public static final int MAX_SPAN = 1 << 15;

    /** Without progress for this long, it gives all its memory back. */
    private static final long LIFE_NS = SECONDS.toNanos(4);

    private static final int MIN_SLOTS = 16;
    private static final int SLOT_BYTES = 8;
    private static final @Nullable Packet[] NO_SLOTS = {};

    private final IoContext io;
    private final Runnable onDiscarded;
    private PacketPool.@Nullable Account account;

    /** By PSN, from {@link #firstPsn} on. */
    private @Nullable Packet[] slots = NO_SLOTS;

    private long firstPsn;
    private long endPsn;
    private int count;
    private int bytes;
    private long progressNs;

    /** @param onDiscarded runs when it has had to drop its packets */
    public ReorderBuffer(IoContext io, Runnable onDiscarded, Consumer<Throwable> abort) {
        super(abort);
        this.io = io;
        this.onDiscarded = onDiscarded;
    }

    public boolean isEmpty() {
        return count == 0;
    }

    public boolean holdsBeyond(long psn) {
        return count > 0 && endPsn > psn + 1;
    }

    /** Keeps a copy, unless it has one already. Returns false if there is no room. */
    public boolean add(Packet packet, long psn, long expectedPsn, UdpAddress peer) {
        advanceTo(expectedPsn);
        long span = psn - expectedPsn + 1;
        if (span <= slots.length && slots[slotOf(psn)] != null) {
            return true;
        }
        if (span > MAX_SPAN) {
            return false;
        }
        if (account == null) {
            account = io.packetPool.open(peer.address(), this);
            io.timers.setRoughly(this, io.now() + LIFE_NS);
        }
        int length = span <= slots.length ? slots.length : Math.max(MIN_SLOTS, Integer.highestOneBit((int) span) * 2);
        int cost = PacketPool.costOf(packet.length()) + (length - slots.length) * SLOT_BYTES;
        PacketPool.Account payer = account;
        if (bytes + cost > MAX_BYTES || !io.packetPool.reserve(payer, this, cost)) {
            return false;
        }
        if (account == null) { // making room has failed this buffer's own queue pair
            io.packetPool.release(payer, cost);
            return false;
        }
        bytes += cost;
        if (length > slots.length) {
            resize(length);
        }
        if (count++ == 0) {
            progressNs = io.now();
            endPsn = psn;
        }
        slots[slotOf(psn)] = io.packetPool.copyOf(packet);
        endPsn = Math.max(endPsn, psn + 1);
        return true;
    }

    /** Frees all that is before this PSN, and returns the packet that bears it. That stays until the next advance. */
    public @Nullable Packet advanceTo(long psn) {
        while (count > 0 && firstPsn < psn) {
            free(slotOf(firstPsn++));
            progressNs = io.now();
        }
        firstPsn = psn;
        return count == 0 ? null : slots[slotOf(psn)];
    }

    public void clear() {
        advanceTo(endPsn);
        if (account != null) {
            io.packetPool.release(account, bytes);
            io.packetPool.close(account, this);
            io.timers.cancel(this);
        }
        account = null;
        slots = NO_SLOTS;
        bytes = 0;
    }

    @Override
    public void expire() {
        if (io.now() - progressNs < LIFE_NS) {
            io.timers.setRoughly(this, progressNs + LIFE_NS);
        } else {
            discard();
        }
    }

    int bytes() {
        return bytes;
    }

    void discard() {
        boolean held = count > 0;
        clear();
        if (held) {
            onDiscarded.run();
        }
    }

    private void free(int slot) {
        Packet packet = slots[slot];
        if (packet != null) {
            int cost = PacketPool.costOf(packet.length());
            slots[slot] = null;
            count--;
            bytes -= cost;
            io.packetPool.release(Objects.requireNonNull(account), cost);
            io.packetPool.recycle(packet);
        }
    }

    private void resize(int length) {
        @Nullable Packet[] larger = new Packet[length];
        for (long psn = firstPsn; psn < firstPsn + slots.length; psn++) {
            larger[(int) psn & (length - 1)] = slots[slotOf(psn)];
        }
        slots = larger;
    }

    private int slotOf(long psn) {
        return (int) psn & (slots.length - 1);
    }
}
