package io.jrxe.uverbs.verbs;

import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.MemoryWindow;
import io.jrxe.verbs.ProtectionDomain;
import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import java.util.List;

/** A protection domain, and the numbers that its work requests may name. The lane lock guards the tables. */
final class UserPd extends UserObject {
    final ProtectionDomain domain;
    final IntObjectMap<UserMr> regionsByKey = new IntObjectHashMap<>();
    /** By their keys without the low byte, which each bind changes. */
    final IntObjectMap<MemoryWindow> windowsByIndex = new IntObjectHashMap<>();

    final IntObjectMap<AddressHandle> paths = new IntObjectHashMap<>();

    UserPd(VerbsContext context, int handle) {
        super(context, handle, List.of());
        domain = context.shared.device.createProtectionDomain();
    }

    /** The region that holds this range with this right. */
    MemoryRegion regionOf(int key, long address, long length, boolean written) throws BadRequest {
        UserMr found = regionsByKey.get(key);
        String fault = found == null ? "is no region of its protection domain" : found.whyNot(address, length, written);
        if (found == null || fault != null) {
            throw new BadRequest(
                    CompletionStatus.LOCAL_PROTECTION_ERROR,
                    String.format("it names %d bytes at %#x, but lkey %#x %s", length, address, key, fault));
        }
        return found.region;
    }

    @Override
    void close() {
        domain.close();
    }
}
