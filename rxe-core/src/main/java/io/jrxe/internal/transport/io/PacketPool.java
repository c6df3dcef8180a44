package io.jrxe.internal.transport.io;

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
 * The memory in which a device's {@link ReorderBuffer}s keep packets. Once it is all in use, the host that holds most
 * loses its largest buffer, so that no peer can keep it from the others. Kept packets are never acknowledged, so their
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

    private final Map<InetAddress, Account> accounts = new LinkedHashMap<>();

    // Free packets by size. They fit in what is not in use.
    private final List<ArrayDeque<Packet>> spares = new ArrayList<>();
    private int spareBytes;
    private int usedBytes;

    PacketPool() {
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
        while (usedBytes + bytes > CAPACITY) {
            Account most = account;
            for (Account other : accounts.values()) {
                most = other.bytes > most.bytes + bytes ? other : most;
            }
            ReorderBuffer largest = Collections.max(most.buffers, Comparator.comparingInt(ReorderBuffer::bytes));
            if (most == account && largest.bytes() <= buffer.bytes() + bytes) {
                return false;
            }
            largest.discard();
        }
        usedBytes += bytes;
        account.bytes += bytes;
        return true;
    }

    void release(Account account, int bytes) {
        usedBytes -= bytes;
        account.bytes -= bytes;
    }

    /** Its cost must be reserved. */
    Packet copyOf(Packet original) {
        int length = original.length();
        Packet copy = spares.get(sizeOf(length)).pollLast();
        if (copy != null) {
            spareBytes -= costOf(length);
        } else {
            if (bytes() > CAPACITY) {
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
    }

    private void dropSpares() {
        spares.replaceAll(unused -> new ArrayDeque<>());
        spareBytes = 0;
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
    }
}
