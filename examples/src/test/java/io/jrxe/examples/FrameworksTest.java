package io.jrxe.examples;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.ManagedChannel;
import io.grpc.netty.NettyChannelBuilder;
import io.jrxe.internal.rsocket.SharedStack;
import io.jrxe.netty.RdmaServerSocketChannel;
import io.jrxe.netty.RdmaSocketChannel;
import io.jrxe.verbs.Counter;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.EpollDatagramChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.socket.DatagramChannel;
import io.netty.channel.socket.InternetProtocolFamily;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.spi.transport.Transport;
import java.util.stream.IntStream;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightGrpcUtils;
import org.apache.arrow.flight.FlightServer;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.Location;
import org.apache.arrow.flight.NoOpFlightProducer;
import org.apache.arrow.flight.Ticket;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.LoopResources;

/** Software that takes a channel class, as docs/netty.md shows it. */
@EnabledOnOs(OS.LINUX)
@SuppressWarnings({"AddressSelection", "try"})
class FrameworksTest {
    private static final int ROWS = 500_000;
    private static final String TEXT = "0123456789".repeat(200_000);

    private final EventLoopGroup group = new MultiThreadIoEventLoopGroup(2, EpollIoHandler.newFactory());

    @AfterEach
    void shutDown() {
        group.shutdownGracefully(0, 5, SECONDS).syncUninterruptibly();
    }

    @Test
    void arrowFlight() throws Exception {
        try (BufferAllocator allocator = new RootAllocator()) {
            var producer = new Numbers(allocator);
            var location = Location.forGrpcInsecure("127.0.0.1", 7471);
            FlightServer server = FlightServer.builder(allocator, location, producer)
                    .transportHint("netty.channelType", RdmaServerSocketChannel.class)
                    .transportHint("netty.bossEventLoopGroup", group)
                    .transportHint("netty.workerEventLoopGroup", group)
                    .build()
                    .start();
            ManagedChannel channel = NettyChannelBuilder.forAddress("127.0.0.1", 7471)
                    .channelType(RdmaSocketChannel.class)
                    .eventLoopGroup(group)
                    .usePlaintext()
                    .build();
            FlightClient client = FlightGrpcUtils.createFlightClient(allocator, channel);

            try (server;
                    client;
                    FlightStream stream = client.getStream(new Ticket(new byte[0]))) {
                assertThat(stream.next()).isTrue();
                IntVector column = (IntVector) stream.getRoot().getVector(0);
                assertThat(IntStream.range(0, ROWS)
                                .filter(row -> column.get(row) == row)
                                .count())
                        .isEqualTo(ROWS);
                assertThat(stream.next()).isFalse();
                assertWentOverRoce();
            }
        }
    }

    @Test
    void vertx() {
        Vertx vertx = Vertx.builder().withTransport(new RdmaTransport()).build();
        try {
            vertx.createHttpServer()
                    .requestHandler(request -> {
                        var unused = request.response().end(TEXT);
                    })
                    .listen(7472, "127.0.0.1")
                    .await();
            var client = vertx.createHttpClient();

            assertThat(client.request(HttpMethod.GET, 7472, "127.0.0.1", "/")
                            .compose(request -> request.send().compose(HttpClientResponse::body))
                            .await()
                            .toString())
                    .isEqualTo(TEXT);
            assertWentOverRoce();
            client.close().await();
        } finally {
            vertx.close().await();
        }
    }

    @Test
    void reactorNetty() {
        LoopResources rdma = new LoopResources() {
            @Override
            public EventLoopGroup onServer(boolean useNative) {
                return group;
            }

            @Override
            public <C extends Channel> C onChannel(Class<C> type, EventLoopGroup loops) {
                return type.cast(
                        type == SocketChannel.class
                                ? new RdmaSocketChannel()
                                : type == ServerSocketChannel.class
                                        ? new RdmaServerSocketChannel()
                                        : LoopResources.super.onChannel(type, loops));
            }
        };
        DisposableServer server = HttpServer.create()
                .runOn(rdma)
                .host("127.0.0.1")
                .port(7473)
                .handle((request, response) -> response.sendString(Mono.just(TEXT)))
                .bindNow();
        try {
            assertThat(HttpClient.newConnection()
                            .runOn(rdma)
                            .get()
                            .uri("http://127.0.0.1:7473/")
                            .responseContent()
                            .aggregate()
                            .asString()
                            .block())
                    .isEqualTo(TEXT);
            assertWentOverRoce();
        } finally {
            server.disposeNow();
        }
    }

    /** Each test moves 2 MB. */
    private static void assertWentOverRoce() {
        assertThat(SharedStack.INSTANCE.current().rxe().devices().get(0).counter(Counter.SENT_PKTS))
                .isGreaterThan(TEXT.length() / 4096);
    }

    @SuppressWarnings("deprecation")
    static class RdmaTransport implements Transport, io.vertx.core.transport.Transport {
        @Override
        public ChannelFactory<? extends Channel> channelFactory(boolean domainSocket) {
            return RdmaSocketChannel::new;
        }

        @Override
        public ChannelFactory<? extends ServerChannel> serverChannelFactory(boolean domainSocket) {
            return RdmaServerSocketChannel::new;
        }

        @Override
        public IoHandlerFactory ioHandlerFactory() {
            return EpollIoHandler.newFactory();
        }

        @Override
        public ChannelFactory<? extends DatagramChannel> datagramChannelFactory() {
            return EpollDatagramChannel::new;
        }

        @Override
        public DatagramChannel datagramChannel(InternetProtocolFamily family) {
            return new EpollDatagramChannel(family);
        }

        @Override
        public String name() {
            return "rdma";
        }

        @Override
        public boolean available() {
            return true;
        }

        @Override
        public Throwable unavailabilityCause() {
            return null;
        }

        @Override
        public Transport implementation() {
            return this;
        }
    }

    private static final class Numbers extends NoOpFlightProducer {
        private final BufferAllocator allocator;

        Numbers(BufferAllocator allocator) {
            this.allocator = allocator;
        }

        @Override
        public void getStream(CallContext context, Ticket ticket, ServerStreamListener listener) {
            IntVector column = new IntVector("number", allocator);
            IntStream.range(0, ROWS).forEach(row -> column.setSafe(row, row));
            column.setValueCount(ROWS);
            try (VectorSchemaRoot root = VectorSchemaRoot.of(column)) {
                listener.start(root);
                listener.putNext();
                listener.completed();
            }
        }
    }
}
