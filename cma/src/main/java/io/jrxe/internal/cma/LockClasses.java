package io.jrxe.internal.cma;

import static io.jrxe.internal.lockdep.Lockdep.nested;

import io.jrxe.internal.lockdep.Lockdep;

/** The lock classes of cma and ucma, and their order. */
public final class LockClasses {
    public static final String LISTENER_HANDLER = "cm listener handler";
    public static final String ID_HANDLER = "cm id handler";
    public static final String EVENT_FILE = "cm event file";
    public static final String DEVICE_OPENING = "cm device opening";
    public static final String STATE = "cm state";
    /** The wait for an id's last reference. */
    public static final String REFERENCES = "cm id references";

    private LockClasses() {}

    public static void declareOrder(Lockdep lockdep) {
        lockdep.declareOrder(LISTENER_HANDLER, nested(LISTENER_HANDLER), EVENT_FILE);
        lockdep.declareOrder(ID_HANDLER, nested(ID_HANDLER), EVENT_FILE);
        lockdep.declareOrder(REFERENCES, EVENT_FILE, DEVICE_OPENING, STATE);
    }
}
