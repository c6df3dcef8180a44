import org.jspecify.annotations.NullMarked;

/** Netty socket channels over RDMA. Start at {@link io.jrxe.netty.RdmaSocketChannel}. */
@NullMarked
module io.jrxe.netty {
    requires transitive io.jrxe.cma;
    requires transitive io.netty.buffer;
    requires transitive io.netty.common;
    requires transitive io.netty.transport;
    requires static org.jspecify;

    exports io.jrxe.netty;
}
