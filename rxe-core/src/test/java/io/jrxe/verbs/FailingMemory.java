package io.jrxe.verbs;

import io.jrxe.internal.memory.BufferChain;
import io.jrxe.internal.memory.Chunk;
import io.jrxe.internal.runtime.Buffers;
import io.jrxe.testing.Side;
import java.nio.ByteBuffer;
import java.util.List;

/** A buffer that throws at a chosen access and at every later one. A copy that throws has moved half of its bytes. */
public final class FailingMemory extends Chunk {
    private final ByteBuffer bytes;
    private long accessesLeft = Long.MAX_VALUE;
    private Runnable failure = () -> {};

    public FailingMemory(int length, byte value) {
        this(Buffers.allocateAligned(length));
        for (int i = 0; i < length; i++) {
            bytes.put(i, value);
        }
    }

    private FailingMemory(ByteBuffer bytes) {
        super(bytes);
        this.bytes = bytes;
    }

    public MemoryRegion register(ProtectionDomain domain) {
        return domain.region()
                .memory(new BufferChain(List.of(this)))
                .access(Side.EVERY_RIGHT.toArray(Access[]::new))
                .register();
    }

    /** After this many more accesses, each runs {@code failure} first. */
    public void failAfter(int accesses, Runnable newFailure) {
        accessesLeft = accesses;
        failure = newFailure;
    }

    public boolean hasFailed() {
        return accessesLeft < 0;
    }

    public byte[] contents() {
        byte[] contents = new byte[bytes.capacity()];
        bytes.get(0, contents);
        return contents;
    }

    @Override
    public void read(int index, ByteBuffer target, int targetOffset, int length) {
        super.read(index, target, targetOffset, length / 2);
        access();
        super.read(index, target, targetOffset, length);
    }

    @Override
    public byte readByte(int index) {
        access();
        return super.readByte(index);
    }

    @Override
    public void write(int index, ByteBuffer source, int sourceOffset, int length) {
        super.write(index, source, sourceOffset, length / 2);
        access();
        super.write(index, source, sourceOffset, length);
    }

    @Override
    public void writeByte(int index, byte value) {
        access();
        super.writeByte(index, value);
    }

    @Override
    public void writeWord(int index, ByteBuffer source, int sourceOffset) {
        access();
        super.writeWord(index, source, sourceOffset);
    }

    @Override
    public long compareAndSwap(int index, long expected, long value) {
        access();
        return super.compareAndSwap(index, expected, value);
    }

    @Override
    public long fetchAndAdd(int index, long addend) {
        access();
        return super.fetchAndAdd(index, addend);
    }

    @Override
    public void force(int index, int length) {
        access();
    }

    private void access() {
        if (--accessesLeft < 0) {
            failure.run();
        }
    }
}
