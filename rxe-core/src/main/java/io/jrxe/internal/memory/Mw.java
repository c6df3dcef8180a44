package io.jrxe.internal.memory;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A memory window: a key of its own onto part of a region. */
public final class Mw extends MemoryKey {
    public final boolean type2;

    private @Nullable Mr region;
    private Pd.@Nullable Member owner;
    private long regionOffset;

    public Mw(Pd domain, boolean type2) {
        super(domain);
        this.type2 = type2;
    }

    void bind(Binding binding, Pd.Member queuePair) throws Fault {
        Mr target = Objects.requireNonNull(binding.region());
        require(!closed, "it is closed");
        require(!type2 || !valid || region().isClosed(), "a type 2 window must be invalidated first");
        require(!type2 || binding.length() > 0, "a type 2 window cannot be empty");
        require(type2 || (binding.rights() & AccessFlags.ZERO_BASED) == 0, "a type 1 window cannot be zero-based");
        if (binding.length() > 0) {
            attachTo(target, binding, queuePair);
        }
        unbind();
        key = binding.key();
        if (binding.length() > 0) {
            region = target;

            owner = type2 ? queuePair : null;
            regionOffset = binding.offset();
            iova = binding.iova();
            length = binding.length();
            rights = binding.rights();
            valid = true;
        }
    }

    @Override
    public Mr region() {
        return Objects.requireNonNull(region);
    }

    @Override
    public long offsetOf(long address) {
        return regionOffset + (address - iova);
    }

    @Override
    boolean isRetaggable() {
        return true;
    }

    @Override
    boolean isUsableBy(Pd.Member queuePair) {
        return owner == null ? super.isUsableBy(queuePair) : owner == queuePair;
    }

    /** A type 1 window names no queue pair, and so opens its region to no peer that the region is closed to. */
    @Override
    boolean isGrantedTo(Pd.Member queuePair) {
        if (owner != null) {
            return owner == queuePair;
        }
        return super.isGrantedTo(queuePair) && (region == null || region.isGrantedTo(queuePair));
    }

    @Override
    void invalidate() throws Fault {
        if (!type2) {
            throw new Fault(Fault.Category.INVALID_REQUEST, String.format("key %#x is a type 1 window's", key));
        }
        unbind();
    }

    @Override
    void release() {
        unbind();
    }

    private void attachTo(Mr target, Binding binding, Pd.Member queuePair) throws Fault {
        target.lock();
        try {
            boolean changes = (binding.rights() & AccessFlags.REMOTE_CHANGE) != 0;
            require(
                    target.noteUse(queuePair.lane()) && target.allowsLocal(binding.offset(), binding.length(), 0),
                    "its range is not in a valid region");
            require((target.rights & AccessFlags.WINDOW_BIND) != 0, "the region lacks WINDOW_BIND");
            require(!changes || (target.rights & AccessFlags.LOCAL_WRITE) != 0, "the region lacks LOCAL_WRITE");
            if ((binding.rights() & AccessFlags.REMOTE_ATOMIC) != 0) {
                String refusal = target.memory().whyNoAtomics(binding.iova() - binding.offset());
                require(refusal == null, String.valueOf(refusal));
            }
            target.countWindows(1);
        } finally {
            target.unlock();
        }
    }

    private void unbind() {
        if (region != null) {
            region.lock();
            region.countWindows(-1);
            region.unlock();
        }
        region = null;
        owner = null;
        valid = false;
    }

    private void require(boolean condition, String otherwise) throws Fault {
        if (!condition) {
            throw new Fault(
                    Fault.Category.BIND, String.format("the window with key %#x cannot be bound: %s", key, otherwise));
        }
    }
}
