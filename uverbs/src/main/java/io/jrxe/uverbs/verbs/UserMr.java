package io.jrxe.uverbs.verbs;

import io.jrxe.internal.Internals;
import io.jrxe.internal.memory.BufferChain;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.uverbs.abi.AccessBits;
import io.jrxe.uverbs.abi.Errno;
import io.jrxe.uverbs.abi.Struct;
import io.jrxe.uverbs.abi.VerbsRequest;
import io.jrxe.uverbs.file.Call;
import io.jrxe.uverbs.memory.ProgramChunk;
import io.jrxe.uverbs.memory.ProgramMemory;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.MemoryRegion;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A region of the memory of the process that registered it. */
final class UserMr extends UserObject {
    private static final int PAGE_MASK = 4095;

    final MemoryRegion region;

    private final UserPd pd;
    private final ProgramMemory memory;
    private final List<ProgramChunk> chunks;
    private final boolean writable;

    UserMr(UserPd pd, int handle, Call call, VerbsRequest request) {
        super(pd.context, handle, List.of(pd));
        this.pd = pd;
        Struct in = request.in;
        int access = in.getInt("access_flags");
        AccessBits.checkForRegion(access);
        Errno.EINVAL.unless(
                ((in.get("start") ^ in.get("hca_va")) & PAGE_MASK) == 0,
                "the iova lies elsewhere in its page than the address");
        long iova = (access & AccessBits.ZERO_BASED) != 0 ? 0 : in.get("hca_va");
        memory = call.otherFile(ProgramMemory.class);
        chunks = memory.add(in.get("start"), in.get("length"), iova, call.registrations());
        try (Cleanup cleanup = new Cleanup()) {
            cleanup.add(() -> memory.remove(chunks));
            region = Internals.REGISTER_AT
                    .of(pd.domain.region().access(AccessBits.toRights(access)))
                    .apply(new BufferChain(chunks), iova);
            cleanup.dismiss();
        }
        writable = region.access().contains(Access.LOCAL_WRITE);
        context.lane.run(() -> pd.regionsByKey.put(region.key(), this));
        request.out.set("mr_handle", handle).set("lkey", region.key()).set("rkey", region.key());
    }

    /** The end of a sentence, or null if local work may use the range. */
    @Nullable
    String whyNot(long address, long length, boolean written) {
        long offset = address - region.iova();
        if ((offset | length) < 0 || offset > region.length() - length) {
            return String.format("covers %d bytes at %#x", region.length(), region.iova());
        }
        return written && !writable ? "lacks IBV_ACCESS_LOCAL_WRITE" : null;
    }

    @Override
    void checkDestroyable() {
        Errno.EINVAL.unless(!Internals.REGION.of(region).hasWindows(), "a window is bound to it");
    }

    @Override
    void close() {
        context.lane.run(() -> pd.regionsByKey.remove(region.key()));
        region.close();
        memory.remove(chunks);
    }
}
