package io.jrxe.internal.memory;

import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import io.netty.util.collection.IntObjectHashMap;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A device's lkeys and rkeys, which are the same numbers here. All 32 bits of a new key are random. */
public final class KeyTable {
    private static final int TAG_BITS = 8;

    private final IntObjectHashMap<MemoryKey> byKey = new IntObjectHashMap<>();
    private final IntObjectHashMap<MemoryKey> byIndex = new IntObjectHashMap<>();
    private final RandomGenerator random;
    private final int capacity;

    public KeyTable(RandomGenerator random, int capacity) {
        this.random = random;
        this.capacity = capacity;
    }

    public void add(MemoryKey memoryKey, OptionalInt chosenKey) {
        if (byKey.size() + byIndex.size() >= capacity) {
            throw new RdmaException(Reason.LIMIT, "the device has its limit of " + capacity + " regions and windows");
        }
        int key = chosenKey.orElseGet(() -> randomFreeKey(memoryKey));
        if (!isFree(key, memoryKey)) {
            throw new RdmaException(Reason.IN_USE, String.format("key %#x is in use", key));
        }
        memoryKey.key = key;
        if (memoryKey.isRetaggable()) {
            byIndex.put(key >>> TAG_BITS, memoryKey);
        } else {
            byKey.put(key, memoryKey);
        }
    }

    public void remove(MemoryKey memoryKey) {
        if (memoryKey.isRetaggable()) {
            byIndex.remove(memoryKey.key >>> TAG_BITS);
        } else {
            byKey.remove(memoryKey.key);
        }
        memoryKey.release();
    }

    public List<MemoryKey> all() {
        List<MemoryKey> all = new ArrayList<>(byKey.values());
        all.addAll(byIndex.values());
        return all;
    }

    /** The rkey check: finds the MR or MW that lets a request on this QP use a range with these rights. */
    public MemoryKey check(Pd.Member queuePair, int key, long address, long length, int rights) throws Fault {
        MemoryKey memoryKey = find(key);
        if (memoryKey == null || !memoryKey.valid || memoryKey.region().isClosed()) {
            throw refusal("is not a valid key", key, address, length);
        }
        if (!memoryKey.isGrantedTo(queuePair)) {
            throw refusal("belongs to another protection domain or queue pair", key, address, length);
        }
        if ((memoryKey.rights & rights) != rights) {
            throw refusal("does not grant " + AccessFlags.toSet(rights), key, address, length);
        }
        if (!memoryKey.covers(address, length)) {
            throw refusal(
                    String.format("covers %d bytes at %#x", memoryKey.length, memoryKey.iova), key, address, length);
        }
        return memoryKey;
    }

    /** The first address of whatever has this key, for a request that names no address. */
    public long startOf(int key) {
        MemoryKey memoryKey = find(key);
        return memoryKey == null ? 0 : memoryKey.iova;
    }

    public void invalidate(Pd.Member queuePair, int key, boolean byPeer) throws Fault {
        MemoryKey memoryKey = find(key);
        if (memoryKey == null || !(byPeer ? memoryKey.isGrantedTo(queuePair) : memoryKey.isUsableBy(queuePair))) {
            throw new Fault(
                    Fault.Category.INVALID_REQUEST, String.format("key %#x is not one to invalidate here", key));
        }
        memoryKey.invalidate();
    }

    private @Nullable MemoryKey find(int key) {
        MemoryKey memoryKey = byKey.get(key);
        if (memoryKey == null) {
            memoryKey = byIndex.get(key >>> TAG_BITS);
        }
        return memoryKey != null && memoryKey.key == key ? memoryKey : null;
    }

    private int randomFreeKey(MemoryKey memoryKey) {
        int key;
        do {
            key = random.nextInt();
        } while (key >>> TAG_BITS == 0 || !isFree(key, memoryKey));
        return key;
    }

    private boolean isFree(int key, MemoryKey memoryKey) {
        if (byIndex.containsKey(key >>> TAG_BITS)) {
            return false;
        }
        if (!memoryKey.isRetaggable()) {
            return !byKey.containsKey(key);
        }
        return IntStream.range(0, 1 << TAG_BITS).noneMatch(tag -> byKey.containsKey(key ^ tag));
    }

    private static Fault refusal(String why, int key, long address, long length) {
        return new Fault(
                Fault.Category.ACCESS,
                String.format("%d bytes at %#x were asked for, but %#x %s", length, address, key, why));
    }
}
