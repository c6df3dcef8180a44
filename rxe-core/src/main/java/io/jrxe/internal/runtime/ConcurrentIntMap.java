package io.jrxe.internal.runtime;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A map that any thread may read without a lock and without garbage, while one thread at a time changes it. */
public final class ConcurrentIntMap<V> {
    private static final int MIN_BUCKETS = 16;

    /** A chain is never changed, but replaced. */
    private record Chained<V>(int key, V value, @Nullable Chained<V> next) {}

    private volatile AtomicReferenceArray<@Nullable Chained<V>> buckets = new AtomicReferenceArray<>(MIN_BUCKETS);
    private int size;

    public @Nullable V get(int key) {
        AtomicReferenceArray<@Nullable Chained<V>> current = buckets;
        for (Chained<V> link = current.get(bucketOf(key, current)); link != null; link = link.next) {
            if (link.key == key) {
                return link.value;
            }
        }
        return null;
    }

    public int size() {
        return size;
    }

    /** The key must be absent. */
    public void put(int key, V value) {
        if (size == buckets.length()) {
            AtomicReferenceArray<@Nullable Chained<V>> larger = new AtomicReferenceArray<>(2 * size);
            forEach(link -> insert(larger, link.key, link.value));
            buckets = larger;
        }
        insert(buckets, key, value);
        size++;
    }

    /** The key must be present. */
    public void remove(int key) {
        int bucket = bucketOf(key, buckets);
        Chained<V> others = null;
        for (Chained<V> link = buckets.get(bucket); link != null; link = link.next) {
            others = link.key == key ? others : new Chained<>(link.key, link.value, others);
        }
        buckets.set(bucket, others);
        size--;
    }

    public List<V> values() {
        List<V> values = new ArrayList<>(size);
        forEach(link -> values.add(link.value));
        return values;
    }

    private void forEach(Consumer<Chained<V>> action) {
        for (int bucket = 0; bucket < buckets.length(); bucket++) {
            for (Chained<V> link = buckets.get(bucket); link != null; link = link.next) {
                action.accept(link);
            }
        }
    }

    private void insert(AtomicReferenceArray<@Nullable Chained<V>> into, int key, V value) {
        int bucket = bucketOf(key, into);
        into.set(bucket, new Chained<>(key, value, into.get(bucket)));
    }

    /** Fibonacci hashing, since chosen keys may differ in their high bits alone. */
    private static int bucketOf(int key, AtomicReferenceArray<?> of) {
        return (key * 0x9E3779B9) >>> Integer.numberOfLeadingZeros(of.length() - 1);
    }
}
