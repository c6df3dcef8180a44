package io.jrxe.internal.memory;

import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import io.netty.util.collection.IntObjectHashMap;
import java.util.OptionalInt;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A device's keys, and the check that every remote access passes. All 32 bits of a new key are random. */
public final class KeyTable {
    private static final int TAG_BITS = 8;

    private final IntObjectHashMap<Grant> byKey = new IntObjectHashMap<>();
    private final IntObjectHashMap<Grant> byIndex = new IntObjectHashMap<>();
    private final RandomGenerator random;
    private final int capacity;

    public KeyTable(RandomGenerator random, int capacity) {
        this.random = random;
        this.capacity = capacity;
    }

    public void add(Grant grant, OptionalInt chosenKey) {
        if (byKey.size() + byIndex.size() >= capacity) {
            throw new RdmaException(Reason.LIMIT, "the device has its limit of " + capacity + " regions and windows");
        }
        int key = chosenKey.orElseGet(() -> randomFreeKey(grant));
        if (!isFree(key, grant)) {
            throw new RdmaException(Reason.IN_USE, String.format("key %#x is in use", key));
        }
        grant.key = key;
        if (grant.isRetaggable()) {
            byIndex.put(key >>> TAG_BITS, grant);
        } else {
            byKey.put(key, grant);
        }
    }

    public void remove(Grant grant) {
        if (grant.isRetaggable()) {
            byIndex.remove(grant.key >>> TAG_BITS);
        } else {
            byKey.remove(grant.key);
        }
        grant.release();
    }

    /** Finds what lets a request on this queue pair, of this domain, use a range with these rights. */
    public Grant check(Object queuePair, Object domain, int key, long address, long length, int rights) throws Fault {
        Grant grant = find(key);
        if (grant == null || !grant.valid || grant.region().isClosed()) {
            throw refusal("is not a valid key", key, address, length);
        }
        if (grant.domain != domain || !grant.isUsableBy(queuePair)) {
            throw refusal("belongs to another protection domain or queue pair", key, address, length);
        }
        if ((grant.rights & rights) != rights) {
            throw refusal("does not grant " + Rights.toSet(rights), key, address, length);
        }
        if (!grant.covers(address, length)) {
            throw refusal(String.format("covers %d bytes at %#x", grant.length, grant.iova), key, address, length);
        }
        return grant;
    }

    /** The first address of whatever has this key, for a request that names no address. */
    public long startOf(int key) {
        Grant grant = find(key);
        return grant == null ? 0 : grant.iova;
    }

    public void invalidate(Object queuePair, Object domain, int key) throws Fault {
        Grant grant = find(key);
        if (grant == null || grant.domain != domain || !grant.isUsableBy(queuePair)) {
            throw new Fault(Fault.Kind.INVALID_REQUEST, String.format("key %#x is not one to invalidate here", key));
        }
        grant.invalidate();
    }

    private @Nullable Grant find(int key) {
        Grant grant = byKey.get(key);
        if (grant == null) {
            grant = byIndex.get(key >>> TAG_BITS);
        }
        return grant != null && grant.key == key ? grant : null;
    }

    private int randomFreeKey(Grant grant) {
        int key;
        do {
            key = random.nextInt();
        } while (key >>> TAG_BITS == 0 || !isFree(key, grant));
        return key;
    }

    private boolean isFree(int key, Grant grant) {
        if (byIndex.containsKey(key >>> TAG_BITS)) {
            return false;
        }
        if (!grant.isRetaggable()) {
            return !byKey.containsKey(key);
        }
        return IntStream.range(0, 1 << TAG_BITS).noneMatch(tag -> byKey.containsKey(key ^ tag));
    }

    private static Fault refusal(String why, int key, long address, long length) {
        return new Fault(
                Fault.Kind.ACCESS,
                String.format("%d bytes at %#x were asked for, but %#x %s", length, address, key, why));
    }
}
