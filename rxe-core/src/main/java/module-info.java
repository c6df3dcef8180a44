import org.jspecify.annotations.NullMarked;

/** RoCEv2 verbs over an ordinary UDP socket. Start at {@code io.jrxe.verbs.Rxe}. */
@NullMarked
module io.jrxe.core {
    requires static org.jspecify;
    requires static jdk.jfr;
    requires static java.management;
    requires io.netty.buffer;
    requires io.netty.common;
    requires io.netty.transport;
    requires io.netty.transport.classes.epoll;
    requires io.netty.transport.unix.common;
    requires io.netty.transport.epoll.linux.aarch_64;
    requires io.netty.transport.epoll.linux.x86_64;

    exports io.jrxe.lockdep;
    exports io.jrxe.sim;
    exports io.jrxe.verbs;
    exports io.jrxe.internal to
            io.jrxe.cma,
            io.jrxe.netty,
            io.jrxe.ucma;
    exports io.jrxe.internal.device to
            io.jrxe.cma,
            io.jrxe.netty,
            io.jrxe.ucma;
    exports io.jrxe.internal.host to
            io.jrxe.cma;
    exports io.jrxe.internal.jfr to
            io.jrxe.cma;
    exports io.jrxe.internal.jmx to
            io.jrxe.cma;
    exports io.jrxe.internal.lockdep to
            io.jrxe.cma,
            io.jrxe.ucma;
    exports io.jrxe.internal.memory to
            io.jrxe.netty,
            io.jrxe.ucma;
    exports io.jrxe.internal.lane to
            io.jrxe.cma,
            io.jrxe.netty,
            io.jrxe.ucma;
    exports io.jrxe.internal.queue to
            io.jrxe.cma,
            io.jrxe.netty,
            io.jrxe.ucma;
    exports io.jrxe.internal.runtime to
            io.jrxe.cma,
            io.jrxe.netty,
            io.jrxe.ucma;
    exports io.jrxe.internal.spi to
            io.jrxe.cma;
    exports io.jrxe.internal.wire to
            io.jrxe.cma,
            io.jrxe.netty,
            io.jrxe.ucma;
}
