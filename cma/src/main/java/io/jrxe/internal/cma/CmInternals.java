package io.jrxe.internal.cma;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectionManager;
import io.jrxe.internal.Accessor;

/** All that jrxe's other modules may reach behind this module's exported objects. */
public final class CmInternals {
    public static final Accessor<ConnectionManager, CmaContext> MANAGER = new Accessor<>();
    public static final Accessor<ConnectionManager.Builder, CmaContext.Config> CONFIG = new Accessor<>();
    public static final Accessor<CmId, CmIdPrivate> ID = new Accessor<>();

    public static final Accessor<CmEvent, IdEvent.RemoteEnd> PEER = new Accessor<>();

    private CmInternals() {}
}
