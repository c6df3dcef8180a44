package io.jrxe.internal.queue;

import io.jrxe.internal.memory.SgList;

/** A receive work request. */
public final class RecvWqe {
    public final SgList local = new SgList();
    public long id;
}
