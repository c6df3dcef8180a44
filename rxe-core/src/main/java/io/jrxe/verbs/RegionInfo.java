package io.jrxe.verbs;

import io.jrxe.internal.memory.AccessFlags;
import io.jrxe.internal.memory.MrSnapshot;
import java.util.Set;

/** A memory region as {@link Device#regions} saw it ({@code rdma resource show mr}). Immutable. */
public final class RegionInfo {
    private final MrSnapshot seen;

    RegionInfo(MrSnapshot seen) {
        this.seen = seen;
    }

    /** Its address, key and length. */
    public RemoteRegion remote() {
        return new RemoteRegion(seen.iova(), seen.key(), seen.length());
    }

    /** Its rights. */
    public Set<Access> access() {
        return AccessFlags.toSet(seen.rights());
    }

    /** One line of keys and values, as {@code rdma resource show} prints them. Later releases may add more. */
    @Override
    public String toString() {
        return seen.toString();
    }
}
