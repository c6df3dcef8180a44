package io.jrxe.internal.memory;

import io.jrxe.internal.runtime.Waitable;

/** A memory region. An ordinary one is valid until it is closed; a fast one is filled and emptied by work requests. */
public final class Mr extends MemoryKey {
    /** Changes when a peer stores into the region. */
    public final Waitable stores = new Waitable();

    public final boolean fast;

    private BufferChain memory = BufferChain.NONE;
    private Binding registered = new Binding(this, 0, 0, 0, 0, null, 0, BufferChain.NONE);
    private volatile boolean closed;
    int boundWindows;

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

    /** The memory, for a range that was checked under the same hold of the lane lock. */
    public BufferChain memory() {
        return memory;
    }

    /** What the user registered, or last posted to be. Needs no lock. */
    public Binding described() {
        Binding last = posted;
        return last != null ? last : registered;
    }

    public boolean isClosed() {
        return closed;
    }

    public boolean allowsLocal(long offset, long size, int needed) {
        return valid && (rights & needed) == needed && covers(iova + offset, size);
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
        if (!valid) {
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
        if (!fast || boundWindows > 0) {
            String why = fast ? "has a window bound to it" : "was not fast-registered";
            throw new Fault(Fault.Category.INVALID_REQUEST, String.format("the region with key %#x %s", key, why));
        }
        empty();
    }

    @Override
    void release() {
        closed = true;
        // Stale queue slots may point here for a long time, and must not keep the buffers alive.
        registered = described().withKey(postedKey()).withoutMemory();
        posted = registered;
        empty();
        stores.signal();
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
