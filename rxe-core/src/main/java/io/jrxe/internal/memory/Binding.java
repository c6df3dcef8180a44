package io.jrxe.internal.memory;

import org.jspecify.annotations.Nullable;

/**
 * The parameters of a BIND_MW, onto part of {@code region}, or of a REG_MR, with {@code memory}.
 *
 * @param key until {@link #assignKey}, the tag that was asked for, or {@link #NEXT_TAG}
 */
public record Binding(
        MemoryKey target,
        int key,
        int rights,
        long iova,
        long length,
        @Nullable Mr region,
        long offset,
        BufferChain memory) {
    public static final int NEXT_TAG = -1;

    private static final int TAG = 0xFF;

    public Binding withKey(int newKey) {
        return new Binding(target, newKey, rights, iova, length, region, offset, memory);
    }

    Binding withoutMemory() {
        return new Binding(target, key, rights, iova, length, region, offset, BufferChain.NONE);
    }

    /** Assigns the key at posting, so that the very next request can carry it to the peer. */
    public Binding assignKey() {
        target.lock();
        try {
            int last = target.postedKey();
            Binding settled = withKey((last & ~TAG) | ((key == NEXT_TAG ? last + 1 : key) & TAG));
            target.posted = settled;
            return settled;
        } finally {
            target.unlock();
        }
    }

    public void apply(Pd.Member queuePair) throws Fault {
        target.lock();
        try {
            if (target instanceof Mw window) {
                window.bind(this, queuePair);
            } else {
                ((Mr) target).register(this);
            }
        } finally {
            target.unlock();
        }
    }
}
