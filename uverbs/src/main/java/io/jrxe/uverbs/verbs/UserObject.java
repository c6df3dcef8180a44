package io.jrxe.uverbs.verbs;

import java.util.List;

/** Something that a context has a handle for (Linux: {@code ib_uobject}). */
abstract class UserObject {
    final VerbsContext context;
    final int handle;
    /** What cannot be destroyed before it. */
    final List<UserObject> parents;

    int users;

    UserObject(VerbsContext context, int handle, List<UserObject> parents) {
        this.context = context;
        this.handle = handle;
        this.parents = parents;
    }

    /** Throws if the program may not destroy it now, for a reason other than its users. */
    void checkDestroyable() {}

    abstract void close();
}
