package io.jrxe.bench.jmh;

import io.jrxe.internal.lockdep.Lockdep;
import io.jrxe.internal.memory.AccessFlags;
import io.jrxe.internal.memory.BufferChain;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.memory.KeyTable;
import io.jrxe.internal.memory.MemoryKey;
import io.jrxe.internal.memory.Mr;
import io.jrxe.internal.memory.Pd;
import java.util.OptionalInt;
import java.util.SplittableRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** Finding a remote key and checking its domain, rights and range, for each of a device's regions in turn. */
public class Keys extends Microbenchmark {
    private static final long IOVA = 0x10_0000;
    private static final int LENGTH = 4096;

    @Param({"1", "10000"})
    public int regions;

    private final Pd domain = new Pd(null, new Object());
    private final Pd.Member queuePair = new Pd.Member() {
        @Override
        public Pd domain() {
            return domain;
        }

        @Override
        public long lane() {
            return 1;
        }
    };
    private final KeyTable table = new KeyTable(new SplittableRandom(1), Integer.MAX_VALUE, Lockdep.disabled());
    private int[] keys = {};
    private int next;

    @Setup
    public void register() {
        BufferChain memory = BufferChain.allocate(LENGTH);
        keys = new int[regions];
        for (int i = 0; i < regions; i++) {
            Mr region = Mr.ordinary(domain, memory, IOVA, AccessFlags.LOCAL_WRITE | AccessFlags.REMOTE_WRITE);
            table.add(region, OptionalInt.empty(), false);
            keys[i] = region.postedKey();
        }
    }

    @Benchmark
    public MemoryKey lookUp() throws Fault {
        next = next + 1 == keys.length ? 0 : next + 1;
        MemoryKey found = table.lock(queuePair, keys[next], IOVA, LENGTH, AccessFlags.REMOTE_WRITE);
        found.unlock();
        return found;
    }
}
