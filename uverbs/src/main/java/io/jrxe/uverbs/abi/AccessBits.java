package io.jrxe.uverbs.abi;

import static java.util.Objects.requireNonNull;

import io.jrxe.verbs.Access;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Rights as {@code ibv_access_flags}. */
public final class AccessBits {
    public static final int ZERO_BASED = 1 << 5;

    private static final Map<Access, Integer> BITS = Map.of(
            Access.LOCAL_WRITE,
            1,
            Access.REMOTE_WRITE,
            1 << 1,
            Access.REMOTE_READ,
            1 << 2,
            Access.REMOTE_ATOMIC,
            1 << 3,
            Access.WINDOW_BIND,
            1 << 4,
            Access.ZERO_BASED,
            ZERO_BASED,
            Access.FLUSH_GLOBAL,
            1 << 8,
            Access.FLUSH_PERSISTENT,
            1 << 9);
    private static final int ON_DEMAND = 1 << 6;
    private static final int FLUSH_PERSISTENT = 1 << 9;
    /** Those above, HUGETLB, and the ten that a device may ignore. */
    private static final int KNOWN = 0x3ff | 0x3ff << 20;

    private AccessBits() {}

    /** Other bits are ignored. */
    public static Access[] toRights(int bits) {
        List<Access> rights = new ArrayList<>();
        BITS.forEach((right, bit) -> {
            if ((bits & bit) != 0) {
                rights.add(right);
            }
        });
        return rights.toArray(Access[]::new);
    }

    public static int of(Set<Access> rights) {
        return rights.stream()
                .mapToInt(right -> requireNonNull(BITS.get(right)))
                .sum();
    }

    public static void checkForRegion(int bits) {
        Errno.EINVAL.unless((bits & ~KNOWN) == 0, "access_flags has unknown bits");
        Errno.EOPNOTSUPP.unless((bits & ON_DEMAND) == 0, "there is no on-demand paging");
        Errno.EINVAL.unless((bits & FLUSH_PERSISTENT) == 0, "a program's memory cannot be flushed to storage");
    }
}
