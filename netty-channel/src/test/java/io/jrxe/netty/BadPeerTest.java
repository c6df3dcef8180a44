package io.jrxe.netty;

import static io.jrxe.netty.RawRsocket.CREDIT;
import static io.jrxe.netty.RawRsocket.SHUTDOWN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.jrxe.cma.CmCounter;
import io.jrxe.cma.CmEvent;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.cma.PortSpace;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The channel against a peer that lies, or that uses corners of the protocol. */
@SuppressWarnings("FutureReturnValueIgnored")
class BadPeerTest {
    private static final byte[] FOUR = "four".getBytes(UTF_8);

    @AutoClose
    private final SimulatedChannels sim = new SimulatedChannels(1);

    private final RawRsocket peer = new RawRsocket(sim);

    BadPeerTest() {
        sim.listen();
    }

    static Stream<Arguments> violations() {
        return Stream.of(
                violation("announced 100 bytes", peer -> peer.control(100)),
                violation("announced 5 bytes", peer -> peer.data(0, FOUR, 5)),
                violation("announced 0 bytes", peer -> peer.control(0)),
                violation(
                        "announced 4 bytes",
                        peer -> peer.write(peer.peerSlots.address(), peer.peerSlots.key(), FOUR, 4)),
                violation("where the stream ends", peer -> peer.data(1, FOUR, 4)),
                violation("did not announce", peer -> {
                    peer.data(0, FOUR, null);
                    peer.control(SHUTDOWN);
                }),
                violation("unknown message 0x20000000", peer -> peer.control(0x2000_0000)),
                violation("unknown message 0xe0000007", peer -> peer.control(0xE000_0007)),
                violation("it sent a SEND", RawRsocket::send),
                violation("did not offer a buffer in slot 1", peer -> peer.offer(2, 0, 0, 16, 1)),
                violation("did not offer a buffer in slot 1", peer -> peer.offer(1, 0, 0, 0, 1)),
                violation(
                        "more buffers than there are slots",
                        peer -> IntStream.rangeClosed(1, 4).forEach(slot -> peer.offer(slot % 4, 0, 0, 1, 1))),
                violation("covers 64 bytes", peer -> peer.offer(4, 0, 0, 1, 1)),
                violation("is not a valid key", peer -> peer.write(0, 1, FOUR, 4)));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("violations")
    void aViolationResetsItsConnectionAloneAndIsNamed(String cause, Consumer<RawRsocket> misdeed) {
        Recorder bystander = sim.connect();
        Recorder itsServer = sim.accept();
        peer.connect();
        Recorder victim = sim.accept();

        misdeed.accept(peer);
        sim.await(victim::isClosed);

        assertThat(victim.failure).isInstanceOf(SocketException.class).hasMessageContaining(cause);
        assertThat(victim.text()).isIn("", "four");
        bystander.write("fine");
        sim.await(() -> itsServer.text().equals("fine"));
    }

    @Test
    void aPeerCannotMakeTheChannelHoldMoreThanItOffered() {
        sim.server.childOption(ChannelOption.AUTO_READ, false);
        peer.connect();
        Recorder victim = sim.accept();
        victim.channel.config().setAutoRead(false);
        int offered = (int) peer.peerBuffer.length();

        peer.data(0, new byte[offered + 1], offered + 1);
        sim.run(Duration.ofSeconds(1));
        victim.channel.config().setAutoRead(true);
        sim.await(victim::isClosed);

        assertThat(victim.bytes.size()).isEqualTo(offered);
        assertThat(victim.failure).hasMessageContaining("more than it was offered");
    }

    @Test
    void anotherConnectionsKeyOpensNothing() {
        RawRsocket other = new RawRsocket(sim);
        other.connect();
        Recorder target = sim.accept();
        peer.connect();
        Recorder own = sim.accept();

        peer.write(other.peerBuffer.address(), other.peerBuffer.key(), FOUR, 4);
        sim.await(own::isClosed);
        assertThat(target.text()).isEmpty();
        assertThat(target.isClosed()).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"0, 0", "0, 0x02000040", "20, 1", "20, 0", "36, 0"})
    void aRequestThatIsNoSoundRsocketsIsRejected(int offset, int word) {
        peer.request.putInt(offset, word);

        assertThat(peer.connect()).isFalse();
        assertThat(sim.accepted).isEmpty();
        assertThat(sim.servers.counter(CmCounter.OPEN_IDS)).isOne();
    }

    @Test
    void aServerThatIsNoRsocketIsNamed() {
        InetSocketAddress other = new InetSocketAddress(SimulatedChannels.SERVER.getAddress(), 1);
        sim.servers.listen(PortSpace.TCP, other, 0, event -> {
            if (event.type() == CmEvent.Type.CONNECT_REQUEST) {
                event.id().accept(ConnectParameters.defaults().withQpNumber(77));
            }
            return true;
        });

        assertThat(sim.failure(sim.client.handler(new Recorder()).connect(other)))
                .isInstanceOf(ConnectException.class)
                .hasMessageContaining("it is not an rsocket");
    }

    @Test
    void theChannelStopsAtItsCreditAndAtTheEndOfEachBuffer() {
        peer.request.putShort(2, (short) 1).putInt(36, 6);
        peer.connect();
        Recorder server = sim.accept();
        server.write("abcd");
        sim.run(Duration.ofSeconds(1));
        server.write("efghijkl");
        sim.run(Duration.ofSeconds(1));
        assertThat(peer.received()).containsExactly(4);

        peer.offer(1, peer.buffer.iova() + 100, peer.buffer.key(), 5, 3);
        sim.run(Duration.ofSeconds(1));
        assertThat(peer.received()).containsExactly(4, 2, 5);
        assertThat(UTF_8.decode(peer.buffer.buffer().limit(105)).toString()).matches("abcdef\\x00{94}ghijk");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anOfferIsInTheByteOrderOfTheSlotsOwner(boolean bigEndian) {
        peer.request.put(1, (byte) (bigEndian ? 3 : 2));
        peer.connect();
        sim.accept();
        int first = (int) peer.peerBuffer.length();

        peer.control(0xC000_0000);
        peer.data(0, new byte[first], first);
        sim.run(Duration.ofSeconds(1));

        assertThat(peer.received()).isNotEmpty().allMatch(immediate -> (immediate & 0xFFFF_0000) == CREDIT);
        ByteBuffer table = peer.slots.buffer().order(bigEndian ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
        assertThat(table.getLong(16)).isEqualTo(peer.peerBuffer.address() + first);
        assertThat(table.getInt(24)).isEqualTo(peer.peerBuffer.key());
    }

    @Test
    void aPeerThatNeverTakesTheLastMessageCannotKeepAClosedChannel() {
        peer.request.putShort(2, (short) 100);
        peer.connect();
        Recorder server = sim.accept();
        for (int i = 0; i < 70; i++) {
            server.write("x");
            sim.run(Duration.ofMillis(1));
        }

        server.channel.close();
        sim.run(Duration.ofSeconds(41));
        assertThat(sim.servers.counter(CmCounter.OPEN_IDS)).isOne();
    }

    @Test
    void aPeerThatDisconnectsAgainAndAgainCannotKeepItsConnection() {
        peer.connect();
        sim.accept();

        for (int i = 0; i < 9; i++) {
            peer.control(RawRsocket.DISCONNECT);
            sim.run(Duration.ofSeconds(5));
        }
        assertThat(sim.servers.counter(CmCounter.OPEN_IDS)).isOne();
    }

    @Test
    void aWriteSucceedsOnlyIfThereIsCreditForAllOfIt() {
        peer.request.putShort(2, (short) 1).putInt(36, 2);
        peer.connect();
        Recorder server = sim.accept();
        peer.offer(1, peer.buffer.iova() + 2, peer.buffer.key(), 100, 1);
        sim.run(Duration.ofSeconds(1));

        ChannelFuture write = server.write("abcd");
        sim.run(Duration.ofSeconds(1));
        assertThat(write.isDone()).isFalse();
        peer.control(CREDIT | 2);
        sim.succeed(write);
    }

    static LongStream seeds() {
        return LongStream.range(0, 200);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void randomScriptsDoNoHarm(long seed) {
        BadPeerScript.run(BadPeerScript.random(seed));
    }

    private static Arguments violation(String cause, Consumer<RawRsocket> misdeed) {
        return arguments(cause, misdeed);
    }
}
