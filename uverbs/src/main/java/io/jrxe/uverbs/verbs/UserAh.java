package io.jrxe.uverbs.verbs;

import io.jrxe.uverbs.abi.VerbsRequest;
import io.jrxe.verbs.AddressHandle;
import java.util.List;

/** An address handle. Work requests name it by its handle, which is never 0: the provider would then look up a MAC address. */
final class UserAh extends UserObject {
    private final UserPd pd;

    UserAh(UserPd pd, int handle, VerbsRequest request) {
        super(pd.context, handle, List.of(pd));
        this.pd = pd;
        AddressHandle path = context.shared.addressing.readPath(request.in.nested("attr"), 0);
        context.lane.run(() -> pd.paths.put(handle, path));
        request.out.set("ah_handle", handle);
        request.providerOut.set("ah_num", handle);
    }

    @Override
    void close() {
        context.lane.run(() -> pd.paths.remove(handle));
    }
}
