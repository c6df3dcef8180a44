package io.jrxe.internal.transport.io;

import io.jrxe.internal.memory.KeyTable;
import io.jrxe.internal.runtime.MemoryBudget;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;

/** What the engines of one device have in common. Thread safe, and written only off the packet path. */
public final class DeviceTables {
    public final KeyTable keys;
    public final Set<Integer> qpNumbers = Collections.synchronizedSet(new HashSet<>());
    final MemoryBudget keptPackets = new MemoryBudget(PacketPool.CAPACITY);
    final LogLimit drops = new LogLimit();
    final LogLimit failures = new LogLimit();

    public DeviceTables(KeyTable keys) {
        this.keys = keys;
    }
}
