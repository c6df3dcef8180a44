package io.jrxe.internal.memory;

import io.jrxe.verbs.Access;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Set;

/** Sets of {@link Access} as bit masks, for the packet path. */
@SuppressWarnings("EnumOrdinal") // the bits never leave the process
public final class AccessFlags {
    public static final int LOCAL_WRITE = bit(Access.LOCAL_WRITE);
    public static final int REMOTE_WRITE = bit(Access.REMOTE_WRITE);
    public static final int REMOTE_READ = bit(Access.REMOTE_READ);
    public static final int REMOTE_ATOMIC = bit(Access.REMOTE_ATOMIC);
    public static final int WINDOW_BIND = bit(Access.WINDOW_BIND);
    public static final int ZERO_BASED = bit(Access.ZERO_BASED);
    public static final int FLUSH_GLOBAL = bit(Access.FLUSH_GLOBAL);
    public static final int FLUSH_PERSISTENT = bit(Access.FLUSH_PERSISTENT);

    /** The remote rights that change memory. */
    public static final int REMOTE_CHANGE = REMOTE_WRITE | REMOTE_ATOMIC;

    private AccessFlags() {}

    public static int of(Collection<Access> access) {
        int mask = 0;
        for (Access right : access) {
            mask |= bit(right);
        }
        return mask;
    }

    public static Set<Access> toSet(int mask) {
        Set<Access> set = EnumSet.allOf(Access.class);
        set.removeIf(right -> (mask & bit(right)) == 0);
        return Collections.unmodifiableSet(set);
    }

    private static int bit(Access right) {
        return 1 << right.ordinal();
    }
}
