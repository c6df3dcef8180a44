package io.jrxe.internal.memory;

import io.jrxe.internal.wire.UdpAddress;
import java.util.StringJoiner;

/** A memory region at one moment. */
public record MrSnapshot(UdpAddress device, int key, long iova, long length, int rights) {
    /** The keys of {@code rdma resource show mr}, and then our own. */
    @Override
    public String toString() {
        String hexKey = "0x" + Integer.toHexString(key);
        StringJoiner access = new StringJoiner(",").setEmptyValue("none");
        AccessFlags.toSet(rights).forEach(right -> access.add(right.name()));
        return "dev " + device + " rkey " + hexKey + " lkey " + hexKey + " iova 0x" + Long.toHexString(iova) + " mrlen "
                + length + " access " + access;
    }
}
