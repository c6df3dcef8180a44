package io.jrxe.internal.memory;

import io.jrxe.internal.lockdep.Lockdep;
import io.jrxe.internal.runtime.ConcurrentIntMap;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.function.LongConsumer;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A device's lkeys and rkeys, which are the same numbers here. All 32 bits of a new key are random. Lanes look keys up without a
 * lock, and its monitor orders the changes.
 */
public final class KeyTable {
    private static final int TAG_BITS = 8;
    private static final String NOT_VALID = "is not a valid key";

    private final ConcurrentIntMap<MemoryKey> byKey = new ConcurrentIntMap<>();
    private final ConcurrentIntMap<MemoryKey> byIndex = new ConcurrentIntMap<>();
    private final RandomGenerator random;
    private final int capacity;
    private final Lockdep lockdep;

    public KeyTable(RandomGenerator random, int capacity, Lockdep lockdep) {
        this.random = random;
        this.capacity = capacity;
        this.lockdep = lockdep;
    }

    /** Gives it its key. If it chose its iova, no other open region of its domain may have chosen the same. */
    public synchronized void add(MemoryKey memoryKey, OptionalInt chosenKey, boolean choseIova) {
        if (byKey.size() + byIndex.size() >= capacity) {
            throw new RdmaException(Reason.LIMIT, "the device has its limit of " + capacity + " regions and windows");
        }
        int key = chosenKey.orElseGet(() -> randomFreeKey(memoryKey));
        if (!isFree(key, memoryKey)) {
            throw new RdmaException(Reason.IN_USE, String.format("key %#x is in use", key));
        } else if (choseIova && memoryKey.domain.chosenIovas.putIfAbsent(memoryKey.iova, memoryKey) != null) {
            throw new RdmaException(
                    Reason.IN_USE, String.format("iova %#x is in use in this protection domain", memoryKey.iova));
        }
        memoryKey.key = key;
        if (memoryKey.isRetaggable()) {
            memoryKey.guard = lockdep.newLock(memoryKey instanceof Mw ? "memory.window" : "memory.fastRegion");
            byIndex.put(key >>> TAG_BITS, memoryKey);
        } else {
            byKey.put(key, memoryKey);
        }
    }

    /**
     * On return no access through the key is under way, and none will begin. Harmless a second time. No lane lock may be held.
     *
     * @param passLanes takes and releases the locks of a {@linkplain Mr#noteUse set of lanes}
     */
    public void remove(MemoryKey memoryKey, LongConsumer passLanes) {
        synchronized (this) {
            if (!memoryKey.isClosed()) {
                if (memoryKey.isRetaggable()) {
                    byIndex.remove(memoryKey.key >>> TAG_BITS);
                } else {
                    byKey.remove(memoryKey.key);
                }
                memoryKey.domain.chosenIovas.remove(memoryKey.iova, memoryKey);
                memoryKey.closed = true;
            }
        }
        if (memoryKey instanceof Mr region) {
            passLanes.accept(region.lanes());
        }
        memoryKey.lock();
        try {
            memoryKey.release();
        } finally {
            memoryKey.unlock();
        }
    }

    /** The regions that open something now. */
    public List<MrSnapshot> regions(UdpAddress device) {
        return all().stream()
                .map(key -> key.snapshot(device))
                .filter(Objects::nonNull)
                .toList();
    }

    /**
     * The rkey check: finds the MR or MW that lets a request on this QP use a range with these rights. {@link MemoryKey#unlock}
     * must follow the access, under the same hold of the lane lock.
     */
    public MemoryKey lock(Pd.Member queuePair, int key, long address, long length, int rights) throws Fault {
        MemoryKey memoryKey = find(key);
        if (memoryKey == null) {
            throw refusal(NOT_VALID, key, address, length);
        }
        memoryKey.lock();
        try {
            String why = whyNot(memoryKey, queuePair, key, address, length, rights);
            if (why != null) {
                throw refusal(why, key, address, length);
            }
            return memoryKey;
        } catch (Fault | RuntimeException | Error e) {
            memoryKey.unlock();
            throw e;
        }
    }

    /** The first address of whatever has this key, for a request that names no address. */
    public long startOf(int key) {
        MemoryKey memoryKey = find(key);
        return memoryKey == null ? 0 : memoryKey.iova;
    }

    public void invalidate(Pd.Member queuePair, int key, boolean byPeer) throws Fault {
        MemoryKey memoryKey = find(key);
        if (memoryKey != null) {
            memoryKey.lock();
            try {
                if (memoryKey.key == key
                        && (byPeer ? memoryKey.isGrantedTo(queuePair) : memoryKey.isUsableBy(queuePair))) {
                    memoryKey.invalidate();
                    return;
                }
            } finally {
                memoryKey.unlock();
            }
        }
        throw new Fault(Fault.Category.INVALID_REQUEST, String.format("key %#x is not one to invalidate here", key));
    }

    private synchronized List<MemoryKey> all() {
        List<MemoryKey> all = byKey.values();
        all.addAll(byIndex.values());
        return all;
    }

    /** Its tag may be another. */
    private @Nullable MemoryKey find(int key) {
        MemoryKey memoryKey = byKey.get(key);
        return memoryKey != null ? memoryKey : byIndex.get(key >>> TAG_BITS);
    }

    private int randomFreeKey(MemoryKey memoryKey) {
        int key;
        do {
            key = random.nextInt();
        } while (key >>> TAG_BITS == 0 || !isFree(key, memoryKey));
        return key;
    }

    private boolean isFree(int key, MemoryKey memoryKey) {
        return find(key) == null
                && (!memoryKey.isRetaggable()
                        || IntStream.range(0, 1 << TAG_BITS).allMatch(tag -> byKey.get(key ^ tag) == null));
    }

    private static @Nullable String whyNot(
            MemoryKey memoryKey, Pd.Member queuePair, int key, long address, long length, int rights) {
        if (memoryKey.key != key || !memoryKey.valid || !memoryKey.region().noteUse(queuePair.lane())) {
            return NOT_VALID;
        } else if (!memoryKey.isGrantedTo(queuePair)) {
            return "belongs to another protection domain or queue pair";
        } else if ((memoryKey.rights & rights) != rights) {
            return "does not grant " + AccessFlags.toSet(rights);
        }
        return memoryKey.covers(address, length)
                ? null
                : String.format("covers %d bytes at %#x", memoryKey.length, memoryKey.iova);
    }

    private static Fault refusal(String why, int key, long address, long length) {
        return new Fault(
                Fault.Category.ACCESS,
                String.format("%d bytes at %#x were asked for, but %#x %s", length, address, key, why));
    }
}
