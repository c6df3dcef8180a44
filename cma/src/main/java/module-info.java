import org.jspecify.annotations.NullMarked;

/** The RDMA connection manager. Start at {@link io.jrxe.cma.ConnectionManager}. */
@NullMarked
module io.jrxe.cma {
    requires transitive io.jrxe.core;
    requires static org.jspecify;

    exports io.jrxe.cma;
    exports io.jrxe.internal.cma to
            io.jrxe.netty,
            io.jrxe.ucma;
    exports io.jrxe.internal.connection to
            io.jrxe.netty,
            io.jrxe.ucma;
}
