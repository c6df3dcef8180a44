package io.jrxe.internal.memory;

import java.util.HashSet;
import java.util.Set;

/** A protection domain. Keys and queue pairs must have the same one. */
public final class Pd {
    /** The iovas that its open regions chose for themselves. */
    public final Set<Long> chosenIovas = new HashSet<>();

    /** A queue pair, as keys see it. A type 2 window tells one from another by identity. */
    public interface Member {
        Pd domain();
    }
}
