package io.jrxe.internal.queue;

import io.jrxe.internal.memory.SgList;

/** A receive work request. */
public final class ReceiveWork {
    public final SgList local = new SgList();
    public long id;
}
