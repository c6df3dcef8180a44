package io.jrxe.internal.cma;

/** Hears of threads that pass the places where a race would matter, so that a test can hold one there. */
@FunctionalInterface
public interface Tracer {
    Tracer NONE = (point, id) -> {};

    enum Point {
        /** A worker is about to resolve an address or route, or to join a group. */
        RESOLVING,
        /** A worker is about to take the handler lock. */
        DELIVERING,
        /** An event's file is chosen, and not yet locked. */
        FILE_CHOSEN,
        /** The last reference is gone, and nothing is torn down yet. */
        TEARING_DOWN
    }

    void reached(Point point, CmIdPrivate id);
}
