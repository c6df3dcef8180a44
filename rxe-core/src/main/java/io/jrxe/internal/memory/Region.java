package io.jrxe.internal.memory;

import io.jrxe.internal.work.Waitable;

/** A memory region. An ordinary one is valid until it is closed; a fast one is filled and emptied by work requests. */
public final class Region extends Grant {
    /** Changes when a peer stores into the region. */
    public final Waitable stores = new Waitable();

    public final boolean fast;

    private Memory memory = Memory.NONE;
    private Binding registered = new Binding(this, 0, 0, 0, 0, null, 0, Memory.NONE);
    private volatile boolean closed;
    int boundWindows;

    private Region(Object domain, boolean fast) {
        super(domain);
        this.fast = fast;
    }

    public static Region ordinary(Object domain, Memory memory, long iova, int rights) {
        Region region = new Region(domain, false);
        region.fill(memory, iova, rights);
        region.registered = new Binding(region, 0, rights, iova, memory.length(), null, 0, memory);
        return region;
    }

    public static Region fast(Object domain) {
        return new Region(domain, true);
    }

    /** The memory, for a range that was checked under the same hold of the engine lock. */
    public Memory memory() {
        return memory;
    }

    /** What the user registered, or last posted to be. Needs no lock. */
    public Binding described() {
        Binding last = announced;
        return last != null ? last : registered;
    }

    public boolean isClosed() {
        return closed;
    }

    public boolean allowsLocal(long offset, long size, int needed) {
        return valid && (rights & needed) == needed && covers(iova + offset, size);
    }

    /** The memory, for local work that may have been posted before the region was closed or invalidated. */
    public Memory local(long offset, long size, int needed) throws Fault {
        if (!allowsLocal(offset, size, needed)) {
            throw new Fault(Fault.Kind.LOCAL_MEMORY, whyNotLocal(offset, size));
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
                    Fault.Kind.INVALID_REQUEST,
                    String.format("the region with key %#x is %s", key, closed ? "closed" : "registered already"));
        }
        key = binding.key();
        fill(binding.memory(), binding.iova(), binding.rights());
    }

    @Override
    public Region region() {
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
            throw new Fault(Fault.Kind.INVALID_REQUEST, String.format("the region with key %#x %s", key, why));
        }
        empty();
    }

    @Override
    void release() {
        closed = true;
        // Stale queue slots may point here for a long time, and must not keep the buffers alive.
        registered = described().withKey(announcedKey()).withoutMemory();
        announced = registered;
        empty();
        stores.signal();
    }

    private void fill(Memory newMemory, long newIova, int newRights) {
        memory = newMemory;
        iova = newIova;
        rights = newRights;
        length = newMemory.length();
        valid = true;
    }

    private void empty() {
        valid = false;
        memory = Memory.NONE;
    }
}
