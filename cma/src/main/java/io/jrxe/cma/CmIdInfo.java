package io.jrxe.cma;

import io.jrxe.internal.cma.IdSnapshot;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** An id as {@link ConnectionManager#ids} saw it ({@code rdma resource show cm_id}). Immutable. */
public final class CmIdInfo {
    private final IdSnapshot seen;

    CmIdInfo(IdSnapshot seen) {
        this.seen = seen;
    }

    /** The kind of service. */
    public PortSpace portSpace() {
        return seen.portSpace();
    }

    /** Where it stood. */
    public CmId.State state() {
        return seen.state();
    }

    /** Its address and port, or null if it had none. */
    public @Nullable InetSocketAddress localAddress() {
        return seen.local();
    }

    /** The peer's address and port, or null if it had none. */
    public @Nullable InetSocketAddress remoteAddress() {
        return seen.remote();
    }

    /** The number of its own queue pair, or 0 if it had none. */
    public int qpNumber() {
        return seen.qpNumber();
    }

    /** One line of keys and values, as {@code rdma resource show} prints them. Later releases may add more. */
    @Override
    public String toString() {
        return seen.toString();
    }
}
