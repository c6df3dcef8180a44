package io.jrxe.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.cma.CmCounter;
import io.jrxe.cma.ConnectionManager;
import io.jrxe.sim.SimulatedNetwork;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ManualIoEventLoop;
import io.netty.channel.local.LocalIoHandler;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.Ticker;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** A client's host and a server's on a simulated network, each with an event loop, all on the test's thread. */
final class SimulatedChannels implements AutoCloseable {
    static final InetSocketAddress SERVER =
            new InetSocketAddress(NetUtil.createInetAddressFromIpAddressString("10.0.0.2"), 7471);

    final SimulatedNetwork network;
    final ConnectionManager clients;
    final ConnectionManager servers;
    final ManualIoEventLoop clientLoop;
    final ManualIoEventLoop serverLoop;
    final Bootstrap client;
    final ServerBootstrap server;
    final Queue<Recorder> accepted = new ArrayDeque<>();

    SimulatedChannels(long seed) {
        network = SimulatedNetwork.create(seed);
        clients = ConnectionManager.create(network.newHost("10.0.0.1"));
        servers = ConnectionManager.create(network.newHost("10.0.0.2"));
        clientLoop = newLoop();
        serverLoop = newLoop();
        // Netty's shared resolvers would keep the loop, and so all of this, for good.
        client = new Bootstrap().disableResolver().group(clientLoop).channelFactory(RdmaSocketChannel.factory(clients));
        server = new ServerBootstrap()
                .group(serverLoop)
                .channelFactory(RdmaServerSocketChannel.factory(servers))
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel child) {
                        Recorder recorder = new Recorder();
                        child.pipeline().addLast(recorder);
                        accepted.add(recorder);
                    }
                });
    }

    Channel listen() {
        return succeed(server.bind(SERVER));
    }

    ChannelFuture startConnect() {
        return client.clone().handler(new Recorder()).connect(SERVER);
    }

    Recorder connect() {
        return succeed(startConnect()).pipeline().get(Recorder.class);
    }

    Recorder accept() {
        await(() -> !accepted.isEmpty());
        return accepted.remove();
    }

    Channel succeed(ChannelFuture future) {
        await(future::isDone);
        assertThat(future.cause()).isNull();
        return future.channel();
    }

    Throwable failure(ChannelFuture future) {
        await(future::isDone);
        return future.cause();
    }

    void await(BooleanSupplier condition) {
        assertThat(runUntil(condition, Duration.ofMinutes(5)))
                .as("the condition came true on %s", network)
                .isTrue();
    }

    void run(Duration duration) {
        runUntil(() -> false, duration);
    }

    /** Drops every packet until the result is closed. */
    SimulatedNetwork.Rule cut() {
        return network.drop(packet -> true);
    }

    long openIds() {
        return clients.counter(CmCounter.OPEN_IDS) + servers.counter(CmCounter.OPEN_IDS);
    }

    @Override
    public void close() {
        network.close();
        runLoops();
    }

    /** The loops' timers are no events of the network's, so it runs in slices. */
    private boolean runUntil(BooleanSupplier condition, Duration timeout) {
        Duration end = network.now().plus(timeout);
        BooleanSupplier step = () -> {
            runLoops();
            return condition.getAsBoolean();
        };
        while (network.now().compareTo(end) < 0) {
            if (network.runUntil(step, Collections.min(List.of(Duration.ofMillis(10), end.minus(network.now()))))) {
                return true;
            }
        }
        return false;
    }

    private void runLoops() {
        while (clientLoop.runNow() + serverLoop.runNow() > 0) {}
    }

    private ManualIoEventLoop newLoop() {
        return new ManualIoEventLoop(null, Thread.currentThread(), LocalIoHandler.newFactory(), new Ticker() {
            @Override
            public long initialNanoTime() {
                return 0;
            }

            @Override
            public long nanoTime() {
                return network.now().toNanos();
            }

            @Override
            public void sleep(long delay, TimeUnit unit) {}
        });
    }
}
