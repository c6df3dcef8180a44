package io.jrxe.internal.memory;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A protection domain. The verbs make only roots, and endpoints divide theirs into subdomains. Local work may use any key
 * under the same root. A peer may use only the keys of its queue pair's domain, and of the domains around that one.
 */
public final class Pd {
    /** The iovas that its open regions chose for themselves. The {@link KeyTable} guards them. */
    final Map<Long, MemoryKey> chosenIovas = new HashMap<>();

    private final @Nullable Pd parent;
    private final Pd root;

    /** A subdomain is only weakly known elsewhere, and its regions must keep it. */
    @SuppressWarnings("UnusedVariable")
    private final Object handle;

    public Pd(@Nullable Pd parent, Object handle) {
        this.handle = handle;
        this.parent = parent;

        root = parent == null ? this : parent.root;
    }

    public boolean sharesRootWith(Pd other) {
        return root == other.root;
    }

    /** Whether the other is this domain, or lies inside it. */
    public boolean contains(Pd other) {
        return other == this || (other.parent != null && contains(other.parent));
    }

    /** A queue pair, as keys see it. A type 2 window tells one from another by identity. */
    public interface Member {
        Pd domain();

        /** Its lane, as a {@linkplain Mr#noteUse set}. */
        long lane();
    }
}
