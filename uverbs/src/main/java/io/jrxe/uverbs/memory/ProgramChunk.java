package io.jrxe.uverbs.memory;

import io.jrxe.internal.memory.Chunk;
import java.nio.ByteBuffer;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Part of a region in another process. Each access is a system call, so a run of packets makes just one. Atomics are a
 * read and a write under the lane lock: they hold among the device's own, and not against the program's stores.
 */
public final class ProgramChunk extends Chunk {
    final long start;
    final long serial;
    final long registration;

    private final ProgramMemory memory;
    private final int length;
    /** The start and end of each range that the program has unmapped. They do not touch. */
    private @Nullable NavigableMap<Long, Long> holes;

    ProgramChunk(ProgramMemory memory, long start, int length, long serial, long registration) {
        this.memory = memory;
        this.start = start;
        this.length = length;
        this.serial = serial;
        this.registration = registration;
    }

    @Override
    public int length() {
        return length;
    }

    @Override
    public boolean alignsWords(int phase) {
        return true;
    }

    @Override
    public void read(int index, ByteBuffer target, int targetOffset, int size) {
        readRun(index, target, targetOffset, size, 1, size);
    }

    @Override
    public void readRun(int index, ByteBuffer target, int targetOffset, int size, int count, int stride) {
        ByteBuffer bytes = load(index, size * count);
        for (int i = 0; i < count; i++) {
            target.put(targetOffset + i * stride, bytes, i * size, size);
        }
    }

    @Override
    public byte readByte(int index) {
        return load(index, 1).get(0);
    }

    @Override
    public void write(int index, ByteBuffer source, int sourceOffset, int size) {
        writeRun(index, source, sourceOffset, size, 1, size);
    }

    @Override
    public void writeRun(int index, ByteBuffer source, int sourceOffset, int size, int count, int stride) {
        ByteBuffer bytes = scratch(size * count);
        for (int i = 0; i < count; i++) {
            bytes.put(i * size, source, sourceOffset + i * stride, size);
        }
        store(index, bytes);
    }

    @Override
    public void writeByte(int index, byte value) {
        store(index, scratch(1).put(0, value));
    }

    @Override
    public void writeWord(int index, ByteBuffer source, int sourceOffset) {
        write(index, source, sourceOffset, Long.BYTES);
    }

    @Override
    public long compareAndSwap(int index, long expected, long value) {
        long old = load(index, Long.BYTES).getLong(0);
        if (old == expected) {
            store(index, scratch(Long.BYTES).putLong(0, value));
        }
        return old;
    }

    @Override
    public long fetchAndAdd(int index, long addend) {
        long old = load(index, Long.BYTES).getLong(0);
        store(index, scratch(Long.BYTES).putLong(0, old + addend));
        return old;
    }

    /** Under the lane lock. The rest stays usable, as it would if it were pinned. */
    void unmap(long from, long to) {
        if (holes == null) {
            holes = new TreeMap<>();
        }
        for (var hole = holes.floorEntry(to); hole != null && hole.getValue() >= from; hole = holes.floorEntry(to)) {
            from = Math.min(from, hole.getKey());
            to = Math.max(to, hole.getValue());
            holes.remove(hole.getKey());
        }
        holes.put(from, to);
    }

    private ByteBuffer scratch(int size) {
        return memory.scratch().clear().limit(size);
    }

    private ByteBuffer load(int index, int size) {
        ByteBuffer bytes = scratch(size);
        memory.read(addressOf(index, size), bytes);
        return bytes;
    }

    private void store(int index, ByteBuffer bytes) {
        memory.write(addressOf(index, bytes.limit()), bytes);
    }

    private long addressOf(int index, int size) {
        long address = start + index;
        var hole = holes == null ? null : holes.lowerEntry(address + size);
        if (hole != null && hole.getValue() > address) {
            throw new IllegalStateException("the program has unmapped it");
        }
        return address;
    }
}
