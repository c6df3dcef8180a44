package io.jrxe.stress;

import io.jrxe.internal.lockdep.Lockdep;
import io.jrxe.internal.memory.AccessFlags;
import io.jrxe.internal.memory.Binding;
import io.jrxe.internal.memory.BufferChain;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.memory.KeyTable;
import io.jrxe.internal.memory.MemoryKey;
import io.jrxe.internal.memory.Mr;
import io.jrxe.internal.memory.Pd;
import java.nio.ByteBuffer;
import java.util.OptionalInt;
import java.util.SplittableRandom;

/** A key table, and one lane that uses it as a responder does. */
final class SharedKeys implements Pd.Member {
    static final int BYTES = 256;
    static final int RIGHTS = AccessFlags.LOCAL_WRITE | AccessFlags.REMOTE_WRITE;

    final KeyTable table = new KeyTable(new SplittableRandom(1), Integer.MAX_VALUE, Lockdep.disabled());
    final ByteBuffer memory = ByteBuffer.allocate(BYTES);
    private final Pd domain = new Pd(null, this);
    private final Object laneLock = new Object();
    private final ByteBuffer payload = ByteBuffer.allocate(BYTES).put(BYTES - 1, (byte) 1);

    @Override
    public Pd domain() {
        return domain;
    }

    @Override
    public long lane() {
        return 1L << 1;
    }

    Mr register() {
        return add(Mr.ordinary(domain, BufferChain.ofSlice(memory), 0, RIGHTS));
    }

    Mr registerFast() {
        Mr region = add(Mr.fast(domain));
        try {
            new Binding(region, Binding.NEXT_TAG, RIGHTS, 0, BYTES, null, 0, BufferChain.ofSlice(memory))
                    .assignKey()
                    .apply(this);
        } catch (Fault fault) {
            throw new AssertionError(fault.reason());
        }
        return region;
    }

    void close(Mr region) {
        table.remove(region, lanes -> {
            if ((lanes & lane()) != 0) {
                synchronized (laneLock) {
                }
            }
        });
    }

    /** Sets the last byte to 1, as a peer's WRITE would. Returns "stored" or "refused". */
    String store(int key) {
        synchronized (laneLock) {
            try {
                MemoryKey found = table.lock(this, key, 0, BYTES, AccessFlags.REMOTE_WRITE);
                try {
                    found.region().memory().write(0, payload, 0, BYTES);
                    return "stored";
                } finally {
                    found.unlock();
                }
            } catch (Fault fault) {
                return fault.category == Fault.Category.ACCESS ? "refused" : fault.reason();
            }
        }
    }

    private Mr add(Mr region) {
        table.add(region, OptionalInt.empty(), false);
        return region;
    }
}
