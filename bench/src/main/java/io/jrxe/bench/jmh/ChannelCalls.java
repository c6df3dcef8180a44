package io.jrxe.bench.jmh;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.bench.calls.Connection;
import io.jrxe.bench.calls.Load;
import io.jrxe.bench.calls.OnNetty;
import io.jrxe.bench.calls.Shape;
import io.jrxe.bench.calls.Transport;
import io.jrxe.bench.traffic.Hosts;
import io.jrxe.cma.ConnectionManager;
import io.jrxe.netty.RdmaChannelOption;
import io.jrxe.netty.RdmaServerSocketChannel;
import io.jrxe.netty.RdmaSocketChannel;
import io.jrxe.verbs.Rxe;
import io.netty.channel.ChannelFactory;
import java.io.IOException;
import java.net.InetAddress;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** One echo on a Netty channel, over real sockets. One event loop serves both ends, and the caller is outside it. */
@Warmup(iterations = 8, time = 1, timeUnit = SECONDS) // The compilers have Netty to do as well.
@SuppressWarnings("NullAway.Init") // JMH runs the set-up methods first
public class ChannelCalls extends Microbenchmark {
    @Param({"64", "65536"})
    public int size;

    private final Rxe nearHost = Hosts.onAnyPort();
    private final Rxe farHost = Hosts.onAnyPort();
    private OnNetty netty;
    private Connection connection;

    @Setup
    public void connect() throws InterruptedException {
        InetAddress address = Transport.SERVER.getAddress();
        int udpPort = farHost.openDevice(address).address().getPort();
        ChannelFactory<RdmaSocketChannel> clients = RdmaSocketChannel.factory(ConnectionManager.create(nearHost));
        netty = new OnNetty(
                new Load(Shape.ECHO, 1, size),
                RdmaServerSocketChannel.factory(ConnectionManager.create(farHost)),
                () -> {
                    RdmaSocketChannel client = clients.newChannel();
                    client.config().setOption(RdmaChannelOption.PEER_UDP_PORT, udpPort);
                    return client;
                });
        netty.serve();
        connection = netty.connect();
    }

    @Benchmark
    public void echo() throws IOException, InterruptedException {
        connection.call();
    }

    @TearDown
    public void close() throws InterruptedException {
        netty.shutDown();
        nearHost.close();
        farHost.close();
    }
}
