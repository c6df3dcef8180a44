package io.jrxe.internal.transport.io;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.internal.wire.Packet;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The memory in which a lane's {@link ReorderBuffer}s keep packets, from a budget for the device. Once that is all in use, the
 * host that holds most loses its largest buffer, and so do the lanes that hold far more, so that no peer can keep it from the others.
 * Kept packets are never acknowledged, so their
 * sender still has them.
 */
public final class PacketPool {
    public static final int CAPACITY = 32 << 20;

    /** What the objects around a packet's bytes take. */
    private static final int OBJECT_BYTES = 128;

    /** A packet's room is a power of two for its payload, and this for the rest. */
    public static final int HEADER_BYTES = 64;

    private static final int SMALLEST_SHIFT = 6;
    private static final int SIZES = 7;

    /** How often the other lanes are asked for room. Each asking takes all their locks. */
    private static final long ASK_INTERVAL_NS = MILLISECONDS.toNanos(10);

    private final IoContext io;
    private final Map<InetAddress, Account> accounts = new LinkedHashMap<>();

    // Free packets by size. They fit in what is not in use.
    private final List<ArrayDeque<Packet>> spares = new ArrayList<>();
    private int spareBytes;
    private int usedBytes;
    private int drawnBytes;
    private long askedNs;

    PacketPool(IoContext io) {
        this.io = io;
        for (int size = 0; size < SIZES; size++) {
            spares.add(new ArrayDeque<>());
        }
    }

    /** What keeping a packet of this length takes. */
    public static int costOf(int length) {
        return OBJECT_BYTES + roomOf(sizeOf(length));
    }

    /** All that it holds, spare packets included. */
    public int bytes() {
        return usedBytes + spareBytes;
    }

    Account open(InetAddress host, ReorderBuffer buffer) {
        Account account = accounts.computeIfAbsent(host, Account::new);
        account.buffers.add(buffer);
        return account;
    }

    void close(Account account, ReorderBuffer buffer) {
        account.buffers.remove(buffer);
        if (account.buffers.isEmpty()) {
            accounts.remove(account.host);
        }
        if (accounts.isEmpty()) {
            dropSpares();
        }
    }

    /** Returns false if there is no room, and this buffer is the one that should give way. */
    boolean reserve(Account account, ReorderBuffer buffer, int bytes) {
        while (usedBytes + bytes > drawnBytes + io.tables.keptPackets.left()) {
            askOtherLanes(usedBytes + bytes);
            Account most = account;
            for (Account other : accounts.values()) {
                most = other.bytes > most.bytes + bytes ? other : most;
            }
            ReorderBuffer largest = most.largest();
            if (most == account && largest.bytes() <= buffer.bytes() + bytes) {
                return false;
            }
            largest.discard();
        }
        usedBytes += bytes;
        account.bytes += bytes;
        settle();
        return true;
    }

    void release(Account account, int bytes) {
        usedBytes -= bytes;
        account.bytes -= bytes;
        settle();
    }

    /** Its cost must be reserved. */
    Packet copyOf(Packet original) {
        int length = original.length();
        Packet copy = spares.get(sizeOf(length)).pollLast();
        if (copy != null) {
            spareBytes -= costOf(length);
            settle();
        } else {
            if (io.tables.keptPackets.left() < 0) {
                dropSpares();
            }
            copy = new Packet(ByteBuffer.allocate(roomOf(sizeOf(length))));
        }
        original.copyTo(copy.buffer, 0);
        copy.wrap(0, length);
        return copy;
    }

    void recycle(Packet copy) {
        spares.get(sizeOf(copy.length())).add(copy);
        spareBytes += costOf(copy.length());
        settle();
    }

    private void dropSpares() {
        spares.replaceAll(unused -> new ArrayDeque<>());
        spareBytes = 0;
        settle();
    }

    private void settle() {
        io.tables.keptPackets.give(drawnBytes - bytes());
        drawnBytes = bytes();
    }

    private void askOtherLanes(int wanted) {
        if (askedNs == 0 || io.now() - askedNs >= ASK_INTERVAL_NS) {
            askedNs = io.now();
            io.host.onOtherLanes(other -> other.packetPool.giveWayTo(wanted));
        }
    }

    private void giveWayTo(int wanted) {
        if (usedBytes > 2L * wanted) {
            Collections.max(accounts.values(), Comparator.comparingInt(account -> account.bytes))
                    .largest()
                    .discard();
        }
        dropSpares();
    }

    private static int sizeOf(int length) {
        int payload = Math.max(length - HEADER_BYTES, 1 << SMALLEST_SHIFT);
        return Integer.SIZE - Integer.numberOfLeadingZeros(payload - 1) - SMALLEST_SHIFT;
    }

    private static int roomOf(int size) {
        return HEADER_BYTES + (1 << (SMALLEST_SHIFT + size));
    }

    /** What is kept for one host, whatever its ports and queue pairs. */
    static final class Account {
        private final InetAddress host;
        private final Set<ReorderBuffer> buffers = new LinkedHashSet<>();
        private int bytes;

        private Account(InetAddress host) {
            this.host = host;
        }

        private ReorderBuffer largest() {
            return Collections.max(buffers, Comparator.comparingInt(ReorderBuffer::bytes));
        }
    }
}
