package io.jrxe.uverbs.verbs;

import io.jrxe.uverbs.abi.VerbsRequest;
import io.jrxe.verbs.MemoryWindow;
import java.util.List;

/** A memory window. */
final class UserMw extends UserObject {
    private final UserPd pd;
    private final MemoryWindow window;

    UserMw(UserPd pd, int handle, VerbsRequest request) {
        super(pd.context, handle, List.of(pd));
        this.pd = pd;
        window = pd.domain.createWindow(
                request.in.getInt("mw_type", 1, 2) == 1 ? MemoryWindow.Type.TYPE_1 : MemoryWindow.Type.TYPE_2);
        context.lane.run(() -> pd.windowsByIndex.put(indexOf(window.key()), window));
        request.out.set("mw_handle", handle).set("rkey", window.key());
    }

    static int indexOf(int key) {
        return key >>> Byte.SIZE;
    }

    @Override
    void close() {
        context.lane.run(() -> pd.windowsByIndex.remove(indexOf(window.key())));
        window.close();
    }
}
