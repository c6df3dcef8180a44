package io.jrxe.internal.queue;

import io.jrxe.internal.memory.SgList;

/** A receive work queue entry. A receive request has the same fields, and is kept in one too. */
public final class RecvWqe {
    public final SgList local = new SgList();
    public long id;

    void set(RecvWqe other) {
        id = other.id;
        local.set(other.local);
    }
}
