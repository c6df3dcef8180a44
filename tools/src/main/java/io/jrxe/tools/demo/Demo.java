package io.jrxe.tools.demo;

import static io.jrxe.tools.demo.DemoServer.ADDRESS;

import io.jrxe.cma.CmId;
import io.jrxe.tools.common.Addresses;
import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.Host;
import io.jrxe.tools.common.Timeouts;
import io.jrxe.tools.common.Tool;
import io.jrxe.ucma.Endpoints;
import java.io.IOException;
import java.net.InetSocketAddress;
import picocli.CommandLine.Option;

/** Connects to a second JVM on loopback, and times SEND, WRITE and READ on an endpoint beside the JDK's TCP sockets. */
public final class Demo extends Tool {
    private static final String ROW = "  %-5s  %-13s  %11s  %11s%s";

    @Option(names = DemoServer.FLAG, hidden = true)
    boolean isSecondJvm;

    @Option(
            names = "--seconds",
            paramLabel = "SECONDS",
            description = "How long to measure each operation (default 1.5). The warm-up takes at most ten times as"
                    + " long, and at most 15 s.")
    double seconds = 1.5;

    @Override
    protected void run(Host host) throws InterruptedException {
        try {
            if (isSecondJvm) {
                DemoServer.serve(host, out());
            } else {
                report(connect(host));
            }
        } catch (IOException e) {
            // An interrupt closes the socket that it finds in use.
            Timeouts.checkInterrupt();
            throw new Failure("TCP on loopback failed", e);
        }
    }

    private Race connect(Host host) throws IOException, InterruptedException {

        SecondJvm server = host.own(SecondJvm.start(DemoServer.FLAG));
        say("Started a second JVM, process %d.", server.pid());
        Endpoints rdma = host.own(Endpoints.create(host.rxe()));
        InetSocketAddress listener = new InetSocketAddress(ADDRESS, server.awaitNumber());
        EndpointLink jrxe = EndpointLink.connect(rdma, host.chosenAddress(ADDRESS), listener);
        SocketLink sockets = host.own(SocketLink.connect(new InetSocketAddress(ADDRESS, server.awaitNumber())));
        CmId id = jrxe.server().id();
        say(
                "Connected an Endpoint: RoCEv2 from %s to %s, MTU %d.",
                Addresses.text(id.localAddress().getAddress()),
                Addresses.text(listener),
                id.pathMtu().bytes());
        return new Race(jrxe, sockets, seconds);
    }

    private void report(Race race) throws IOException, InterruptedException {
        boolean settled;
        try (Progress progress = new Progress(out(), Progress.isOnTerminal())) {
            settled = race.warmUp(progress);
            race.measure(progress);
        }
        say("%n" + ROW, "", "", "jrxe", "JDK sockets", "");
        for (Operation each : Operation.values()) {
            say(ROW, each, each.detail(), race.jrxeFigure(each), race.socketsFigure(each), "   bytes ok");
        }
        say("%nMedians of blocking calls, one at a time. ib_send_lat and ib_write_bw measure the bare verbs.");
        if (!settled) {
            say("The JIT had not finished when the warm-up ended, so a longer run may be faster.");
        }
    }
}
