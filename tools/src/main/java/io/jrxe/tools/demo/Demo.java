package io.jrxe.tools.demo;

import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.cma.PortSpace;
import io.jrxe.tools.common.Addresses;
import io.jrxe.tools.common.Cm;
import io.jrxe.tools.common.CmConnection;
import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.Host;
import io.jrxe.tools.common.StallWatchdog;
import io.jrxe.tools.common.Tool;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.RemoteRegion;
import io.jrxe.verbs.SendRequest;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;
import picocli.CommandLine.Option;

/** Connects to a second JVM on loopback, checks the bytes of a SEND, a WRITE and a READ, and times each. */
public final class Demo extends Tool {
    private static final int LAPS = 5;

    @Option(names = DemoServer.FLAG, hidden = true)
    boolean isSecondJvm;

    @Option(names = "--seconds", paramLabel = "SECONDS", description = "How long to run each operation (default 1.5).")
    double seconds = 1.5;

    @Override
    protected void run(Host host) throws InterruptedException {
        if (isSecondJvm) {
            DemoServer.serve(host, out());
            return;
        }
        SecondJvm server = host.own(SecondJvm.start(DemoServer.FLAG));
        int udpPort = server.awaitNumber();
        say("Started a second JVM, process %d.", server.pid());
        Cm cm = Cm.open(host);
        CmId id =
                cm.resolve(PortSpace.TCP, DemoServer.ADDRESS, DemoServer.PORT, fresh -> fresh.setPeerUdpPort(udpPort));
        CmConnection connection = new CmConnection(cm, id, DemoServer.DEPTH, DemoServer.MESSAGE);
        RemoteRegion remote = RemoteRegion.readFrom(
                ByteBuffer.wrap(cm.connect(id, ConnectParameters.defaults()).privateData()));
        say(
                "Connected through rdma_cm: RoCEv2 from %s to %s:%d, MTU %d.%n",
                Addresses.text(id.device().address()),
                DemoServer.ADDRESS,
                udpPort,
                id.pathMtu().bytes());

        MemoryRegion local = connection.domain().allocate(remote.length(), Access.LOCAL_WRITE);
        send(connection);
        write(connection, local, remote);
        read(connection, local, remote);
        cm.disconnect(List.of(id));
        say(
                "%nEach is the best of %d short laps, while the JIT still works. ib_send_lat and ib_write_bw measure properly.",
                LAPS);
    }

    private void send(CmConnection connection) throws InterruptedException {
        DemoServer.scramble(connection.outgoing(), 1);
        StallWatchdog watchdog = new StallWatchdog(connection.id().device(), connection);
        long bestNs = Long.MAX_VALUE;
        for (int lap = 0; lap < LAPS; lap++) {
            bestNs = Math.min(bestNs, medianRoundTripNs(connection, watchdog));
        }
        require(connection.incoming().equals(connection.outgoing()), "SEND");
        say("  SEND   64 B    bytes ok   %6.1f us one way (median)", bestNs / 2e3);
    }

    private long medianRoundTripNs(CmConnection connection, StallWatchdog watchdog) throws InterruptedException {
        Histogram roundTripsNs = new Histogram(3);
        long nowNs = System.nanoTime();
        long endNs = nowNs + lapNs();
        do {
            long sentNs = nowNs;
            connection.send(DemoServer.MESSAGE);
            connection.spin(watchdog);
            connection.receive();
            nowNs = System.nanoTime();
            roundTripsNs.recordValue(nowNs - sentNs);
        } while (nowNs - endNs < 0);
        return roundTripsNs.getValueAtPercentile(50);
    }

    private void write(CmConnection connection, MemoryRegion local, RemoteRegion remote) throws InterruptedException {
        DemoServer.scramble(local.buffer(), 2);
        double rate = stream(connection, new SendRequest().write(remote).local(local), local.length());
        require(DemoServer.askChecksum(connection) == DemoServer.checksum(local.buffer()), "WRITE");
        say("  WRITE   1 MiB  bytes ok   %6.1f Gb/s", rate);
    }

    private void read(CmConnection connection, MemoryRegion local, RemoteRegion remote) throws InterruptedException {
        DemoServer.scramble(local.buffer(), 3);
        double rate = stream(connection, new SendRequest().read(remote).local(local), local.length());
        require(DemoServer.askChecksum(connection) == DemoServer.checksum(local.buffer()), "READ");
        say("  READ    1 MiB  bytes ok   %6.1f Gb/s", rate);
    }

    private double stream(CmConnection connection, SendRequest request, long size) throws InterruptedException {
        double gigabitsPerSecond = 0;
        for (int lap = 0; lap < LAPS; lap++) {
            long startNs = System.nanoTime();
            long bytes = 0;
            do {
                connection.post(request);
                bytes += size;
            } while (System.nanoTime() - startNs < lapNs());
            connection.flush();
            gigabitsPerSecond = Math.max(gigabitsPerSecond, (double) bytes * Byte.SIZE / (System.nanoTime() - startNs));
        }
        return gigabitsPerSecond;
    }

    private long lapNs() {
        return (long) (seconds * TimeUnit.SECONDS.toNanos(1) / LAPS);
    }

    private static void require(boolean intact, String operation) {
        if (!intact) {
            throw new Failure("the bytes of a " + operation + " did not arrive intact");
        }
    }
}
