package io.jrxe.tools.demo;

import io.jrxe.tools.common.Addresses;
import io.jrxe.tools.common.Host;
import io.jrxe.ucma.EndpointListener;
import io.jrxe.ucma.Endpoints;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.util.concurrent.FutureTask;

/** The demo's second JVM, which serves both links. */
final class DemoServer {
    static final String FLAG = "--second-jvm";
    static final InetAddress ADDRESS = Addresses.host("127.0.0.1");

    private DemoServer() {}

    /** Prints the RDMA port and then the TCP port, once it listens. */
    static void serve(Host host, PrintWriter out) throws IOException, InterruptedException {
        SecondJvm.endWithParent();

        EndpointListener rdma = host.own(Endpoints.create(host.rxe())).listen(new InetSocketAddress(ADDRESS, 0));
        ServerSocketChannel tcp = host.own(ServerSocketChannel.open()).bind(new InetSocketAddress(ADDRESS, 0));
        // The first JVM sees a failure here as the end of its connection.
        SecondJvm.daemon("jrxe-demo-tcp", new FutureTask<>(() -> {
            SocketLink.serve(tcp);
            return null;
        }));
        out.println(rdma.localAddress().getPort());
        out.println(tcp.socket().getLocalPort());
        EndpointLink.serve(rdma);
    }
}
