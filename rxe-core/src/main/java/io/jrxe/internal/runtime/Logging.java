package io.jrxe.internal.runtime;

/** jrxe's logger. Finding it searches the class path, so it has a class of its own, which loads when something is logged. */
public final class Logging {
    public static final System.Logger LOG = System.getLogger("io.jrxe");

    private Logging() {}
}
