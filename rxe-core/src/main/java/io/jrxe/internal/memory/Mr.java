package io.jrxe.internal.memory;

import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** A memory region. An ordinary one is valid until it is closed; a fast one is filled and emptied by work requests. */
public final class Mr extends MemoryKey {
    private static final AtomicLongFieldUpdater<Mr> LANES = AtomicLongFieldUpdater.newUpdater(Mr.class, "lanes");
    private static final AtomicIntegerFieldUpdater<Mr> WINDOWS =
            AtomicIntegerFieldUpdater.newUpdater(Mr.class, "boundWindows");

    /** Gets the number of each lane that stores for a peer, under that lane's lock. Null until someone waits for one. */
    public volatile @Nullable IntConsumer storeListener;

    public final boolean fast;

    private BufferChain memory = BufferChain.NONE;
    private volatile Binding registered = new Binding(this, 0, 0, 0, 0, null, 0, BufferChain.NONE);
    private volatile long lanes;
    private volatile int boundWindows;

    private Mr(Pd domain, boolean fast) {
        super(domain);
        this.fast = fast;
    }

    public static Mr ordinary(Pd domain, BufferChain memory, long iova, int rights) {
        Mr region = new Mr(domain, false);
        region.fill(memory, iova, rights);
        region.registered = new Binding(region, 0, rights, iova, memory.length(), null, 0, memory);
        return region;
    }

    public static Mr fast(Pd domain) {
        return new Mr(domain, true);
    }

    /** A region that no key opens, for local work on memory that is {@linkplain #lend lent} to it. */
    public static Mr keyless(Pd domain) {
        return new Mr(domain, false);
    }

    /** Replaces the memory of a keyless region. */
    public Mr lend(BufferChain lent) {
        fill(lent, 0, AccessFlags.LOCAL_WRITE);
        return this;
    }

    /** The memory, for a range that was checked under the same holds of the lane lock and of the key's. */
    public BufferChain memory() {
        return memory;
    }

    /** What the user registered, or last posted to be. Needs no lock. */
    public Binding described() {
        Binding last = posted;
        return last != null ? last : registered;
    }

    /**
     * Comes before a lane's first access, so that a close knows whom to wait for. Returns false if it is closed.
     *
     * @param users a set of lanes, in which each has the bit with its number, modulo 64
     */
    public boolean noteUse(long users) {
        for (long known = lanes; (users & ~known) != 0; known = lanes) {
            LANES.compareAndSet(this, known, known | users);
        }
        return !closed;
    }

    /** The lanes that have used it. */
    public long lanes() {
        return lanes;
    }

    /** A peer has stored into it. */
    public void onStore(int lane) {
        IntConsumer listener = storeListener;
        if (listener != null) {
            listener.accept(lane);
        }
    }

    void countWindows(int change) {
        WINDOWS.addAndGet(this, change);
    }

    /** A fast region cannot be invalidated while it has any. */
    public boolean hasWindows() {
        return boundWindows > 0;
    }

    public boolean allowsLocal(long offset, long size, int needed) {
        return valid && !closed && (rights & needed) == needed && covers(iova + offset, size);
    }

    /** The memory, for local work that may have been posted before the region was closed or invalidated. */
    public BufferChain local(long offset, long size, int needed) throws Fault {
        if (!allowsLocal(offset, size, needed)) {
            throw new Fault(Fault.Category.LOCAL_MEMORY, whyNotLocal(offset, size));
        }
        return memory;
    }

    public String whyNotLocal(long offset, long size) {
        String name = String.format("the region with key %#x", key);
        if (!valid || closed) {
            return name + (closed ? " is closed" : " is not registered");
        }
        if (!covers(iova + offset, size)) {
            return size + " bytes at offset " + offset + " lie outside " + name + ", which has " + length;
        }
        return name + " lacks LOCAL_WRITE";
    }

    void register(Binding binding) throws Fault {
        if (valid || closed) {
            throw new Fault(
                    Fault.Category.INVALID_REQUEST,
                    String.format("the region with key %#x is %s", key, closed ? "closed" : "registered already"));
        }
        key = binding.key();
        fill(binding.memory(), binding.iova(), binding.rights());
    }

    @Override
    public Mr region() {
        return this;
    }

    @Override
    public long offsetOf(long address) {
        return address - iova;
    }

    @Override
    boolean isRetaggable() {
        return fast;
    }

    @Override
    void invalidate() throws Fault {
        if (!fast || hasWindows()) {
            String why = fast ? "has a window bound to it" : "was not fast-registered";
            throw new Fault(Fault.Category.INVALID_REQUEST, String.format("the region with key %#x %s", key, why));
        }
        empty();
    }

    @Override
    void release() {
        // Stale queue slots may point here for a long time, and must not keep the buffers alive.
        registered = described().withKey(postedKey()).withoutMemory();
        posted = registered;
        empty();
    }

    private void fill(BufferChain newMemory, long newIova, int newRights) {
        memory = newMemory;
        iova = newIova;
        rights = newRights;
        length = newMemory.length();
        valid = true;
    }

    private void empty() {
        valid = false;
        memory = BufferChain.NONE;
    }
}
