package io.jrxe.netty;

import static io.jrxe.netty.SimulatedChannels.SERVER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.jrxe.sim.SimulatedNetwork;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.local.LocalAddress;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.ConnectionPendingException;
import java.nio.channels.NotYetConnectedException;
import java.nio.channels.UnresolvedAddressException;
import java.nio.channels.UnsupportedAddressTypeException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("FutureReturnValueIgnored")
class ConnectTest {
    @AutoClose
    private final SimulatedChannels sim = new SimulatedChannels(1);

    @Test
    void aPortWithNoListenerRefusesAndCanBeBoundAgainAtOnce() {
        sim.listen().close();
        assertThat(sim.failure(sim.startConnect()))
                .isExactlyInstanceOf(ConnectException.class)
                .hasMessageStartingWith("Connection refused")
                .hasMessageContaining("10.0.0.2:7471");

        sim.listen().close();
        sim.listen();
        assertThat(sim.connect().channel.localAddress())
                .isEqualTo(sim.accept().channel.remoteAddress());
    }

    @Test
    void silenceIsATimeoutAtItsTime() {
        sim.client.option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 1500);
        sim.cut();
        ChannelFuture connect = sim.startConnect();

        assertThat(sim.failure(connect)).isInstanceOf(ConnectTimeoutException.class);
        assertThat(sim.network.now()).isBetween(Duration.ofMillis(1500), Duration.ofMillis(1520));
        assertThat(connect.channel().isOpen()).isFalse();
        assertThat(sim.openIds()).isZero();
    }

    @Test
    void aTimeoutOfZeroWaitsForTheServer() {
        sim.client.option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 0);
        SimulatedNetwork.Rule cut = sim.cut();
        ChannelFuture connect = sim.startConnect();
        sim.run(Duration.ofMinutes(10));
        sim.listen();
        cut.close();
        sim.succeed(connect);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 5, 15, 25, 35, 1000})
    void aCancelAtAnyStepClosesTheChannelAndLeavesNothing(int micros) {
        Channel listener = sim.listen();
        ChannelFuture connect = sim.startConnect();
        sim.run(Duration.ofNanos(1000L * micros));

        if (!connect.cancel(false)) {
            connect.channel().close();
        }
        sim.await(() -> !connect.channel().isOpen());
        sim.run(Duration.ofSeconds(1));

        assertThat(sim.accepted).allMatch(Recorder::isClosed);
        listener.close();
        assertThat(sim.openIds()).isZero();
    }

    @Test
    void misuseFailsAsOnASocket() {
        sim.listen();
        Channel channel = sim.succeed(sim.client.handler(new Recorder()).register());

        assertThat(sim.failure(channel.writeAndFlush(Unpooled.copyInt(1))))
                .isInstanceOf(NotYetConnectedException.class);
        assertThat(sim.failure(channel.connect(InetSocketAddress.createUnresolved("nowhere", 1))))
                .isInstanceOf(UnresolvedAddressException.class);
        assertThat(sim.failure(channel.connect(new LocalAddress("a"))))
                .isInstanceOf(UnsupportedAddressTypeException.class);
        ChannelFuture first = channel.connect(SERVER);
        assertThat(sim.failure(channel.connect(SERVER))).isInstanceOf(ConnectionPendingException.class);
        sim.succeed(first);
        assertThat(sim.failure(channel.bind(SERVER))).isInstanceOf(AlreadyBoundException.class);
        assertThat(sim.failure(channel.writeAndFlush("text"))).hasMessageContaining("unsupported message type: String");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> channel.config().setOption(RdmaChannelOption.PEER_UDP_PORT, 0))
                .withMessageContaining("RDMA_PEER_UDP_PORT");
    }

    @Test
    void aBindThatCannotBeHadNamesItsCause() {
        sim.listen();

        assertThat(sim.failure(sim.server.bind(SERVER)))
                .isInstanceOf(BindException.class)
                .hasMessageStartingWith("Address already in use");
        assertThat(sim.failure(sim.server.bind("10.0.0.9", 1)))
                .isInstanceOf(BindException.class)
                .hasMessageContaining("10.0.0.9 is not an address of this host");
        assertThat(sim.openIds()).isOne();
    }

    @Test
    void theWildcardServesTheHostsAddresses() {
        Channel listener = sim.succeed(sim.server.bind(SERVER.getPort()));

        sim.connect();
        assertThat(sim.accept().channel.localAddress()).isEqualTo(SERVER);
        assertThat(listener.localAddress()).isEqualTo(new InetSocketAddress(SERVER.getPort()));
    }

    @Test
    void beyondTheBacklogClientsWaitUntilTheServerReads() {
        sim.server.option(ChannelOption.SO_BACKLOG, 2).option(ChannelOption.AUTO_READ, false);
        Channel listener = sim.listen();
        sim.connect().write("early");
        sim.connect();
        sim.run(Duration.ofSeconds(1));
        ChannelFuture third = sim.startConnect();
        sim.run(Duration.ofSeconds(5));
        assertThat(third.isDone()).isFalse();
        assertThat(sim.accepted).isEmpty();

        listener.config().setAutoRead(true);
        sim.succeed(third);
        Recorder first = sim.accept();
        sim.await(() -> first.text().equals("early"));
    }

    @Test
    void aClosedServerResetsTheConnectionsThatItNeverRead() {
        sim.server.option(ChannelOption.AUTO_READ, false);
        Channel listener = sim.listen();
        Recorder client = sim.connect();
        sim.run(Duration.ofSeconds(1));

        listener.close();
        sim.await(client::isClosed);
        assertThat(client.failure).hasMessage("Connection reset by peer");
    }

    @Test
    void aReadFromBeforeTheConnectStaysPending() {
        sim.listen();
        Recorder client = new Recorder();
        Channel channel = sim.succeed(sim.client
                .option(ChannelOption.AUTO_READ, false)
                .handler(client)
                .register());
        channel.read();
        sim.succeed(channel.connect(SERVER));

        sim.accept().write("hello");
        sim.await(() -> client.text().equals("hello"));
    }

    @Test
    void closingAStackEndsItsChannels() {
        Channel listener = sim.listen();
        Recorder client = sim.connect();
        Recorder server = sim.accept();

        sim.servers.rxe().close();
        sim.await(() -> !listener.isOpen() && server.isClosed() && client.isClosed());
        assertThat(server.failure).hasMessageContaining("was closed");
        assertThat(client.failure).hasMessage("Connection reset by peer");
    }

    @Test
    void theOptionsReadBackAndTheTypeOfServiceReachesTheWire() {
        Map<ChannelOption<?>, Object> options = Map.of(
                ChannelOption.IP_TOS, 0x68,
                ChannelOption.SO_SNDBUF, 8192,
                ChannelOption.SO_RCVBUF, 9000,
                ChannelOption.SO_LINGER, 3,
                ChannelOption.TCP_NODELAY, false,
                ChannelOption.SO_KEEPALIVE, false,
                ChannelOption.SO_REUSEADDR, true,
                RdmaChannelOption.PEER_TIMEOUT_MILLIS, 5000);
        options.forEach((option, value) -> sim.client.option(ChannelOption.valueOf(option.name()), value));
        sim.listen();
        Recorder client = sim.connect();
        Recorder server = sim.accept();
        Set<Integer> classes = new HashSet<>();
        sim.network.observe(packet -> classes.add(packet.trafficClass()));

        client.write("x");
        sim.await(() -> server.bytes.size() == 1);
        assertThat(classes).containsExactly(0x68);
        assertThat(client.channel.config().getOptions()).containsAllEntriesOf(options);
    }
}
