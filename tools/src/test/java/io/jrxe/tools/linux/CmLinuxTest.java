package io.jrxe.tools.linux;

import static io.jrxe.cma.CmEvent.Type.*;
import static io.jrxe.cma.PortSpace.TCP;
import static io.jrxe.cma.PortSpace.UDP;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.cma.CmCounter;
import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.cma.ConnectionManager;
import io.jrxe.cma.PortSpace;
import io.jrxe.tools.Program;
import io.jrxe.ucma.EventFile;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.Rxe;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Private data, reject reasons, read depths and lost messages, between our CM and librdmacm on Linux. */
@AgainstLinux
class CmLinuxTest {
    private static final int PORT = 7600;
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private static Path probe;

    @AutoClose
    private final Rxe rxe = Rxe.create();

    private final ConnectionManager manager = ConnectionManager.create(rxe);
    private final EventFile file = EventFile.open(manager);
    private LinuxPeer linux;

    @BeforeAll
    static void compileProbe(LinuxPeer linux) throws IOException {
        probe = linux.compile(CmLinuxTest.class, "cm-probe", "-lrdmacm", "-libverbs");
    }

    @BeforeEach
    void meet(LinuxPeer peer) {
        linux = peer;
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void linuxAcceptsUs(boolean ipv6) throws InterruptedException {
        InetAddress address = ipv6 ? linux.address6() : linux.address();
        Program server = serve(TCP, address, "accept");
        CmId id = connect(TCP, address, TIMEOUT);

        CmEvent established = next(ESTABLISHED);
        assertThat(established.privateData()).isEqualTo(theirs(196));
        assertThat(List.of(established.responderResources(), established.initiatorDepth()))
                .containsExactly(2, 4);
        assertThat(disconnect(id, server)).contains(line(CONNECT_REQUEST, 0, 56) + " depths=8/3");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void weAcceptLinux(boolean ipv6) throws InterruptedException {
        Program client = call(TCP, ipv6 ? linux.local6() : linux.local());

        CmEvent request = next(CONNECT_REQUEST);
        assertThat(request.privateData()).isEqualTo(theirs(56));
        assertThat(List.of(request.responderResources(), request.initiatorDepth()))
                .containsExactly(2, 4);
        equip(request.id()).accept(offer(196));
        next(ESTABLISHED);
        assertThat(disconnect(request.id(), client)).contains(line(ESTABLISHED, 0, 196) + " depths=4/2");
    }

    @Test
    void linuxAnswersOurLookup() throws InterruptedException {
        Program server = serve(UDP, linux.address(), "accept");
        connect(UDP, linux.address(), TIMEOUT);

        assertThat(next(ESTABLISHED).privateData()).isEqualTo(theirs(136));
        assertThat(server.succeeds()).contains(line(CONNECT_REQUEST, 0, 180));
    }

    @Test
    void weAnswerALookupFromLinux() throws InterruptedException {
        Program client = call(UDP, linux.local());

        CmEvent request = next(CONNECT_REQUEST);
        assertThat(request.privateData()).isEqualTo(theirs(180));
        equip(request.id()).accept(offer(136));
        assertThat(client.succeeds()).contains(line(ESTABLISHED, 0, 136));
    }

    @ParameterizedTest
    @EnumSource
    void linuxRefusesUs(PortSpace space) throws InterruptedException {
        CmEvent.Type refusal = space == TCP ? REJECTED : UNREACHABLE;
        connect(space, linux.address(), TIMEOUT);
        assertThat(next(refusal).status()).isEqualTo(space == TCP ? 8 : 1);

        serve(space, linux.address(), "reject");
        connect(space, linux.address(), TIMEOUT);
        CmEvent refused = next(refusal);
        assertThat(refused.status()).isEqualTo(space == TCP ? 28 : 2);
        assertThat(refused.privateData()).isEqualTo(theirs(space == TCP ? 148 : 136));
    }

    @ParameterizedTest
    @EnumSource
    void weRefuseLinux(PortSpace space) throws InterruptedException {
        Program client = call(space, linux.local());
        CmEvent request = next(CONNECT_REQUEST);
        request.id().reject(ours(space == TCP ? 148 : 136));
        assertThat(client.succeeds()).contains(space == TCP ? line(REJECTED, 28, 148) : line(UNREACHABLE, 2, 136));

        request.listener().close();
        assertThat(run(space, linux.local(), "connect").succeeds())
                .contains(space == TCP ? "REJECTED status=8" : "UNREACHABLE status=1");
    }

    @Test
    void linuxHearsThatItsMtuIsTooLarge() {
        rxe.openDevice(
                linux.local(), DeviceOptions.builder().maxMtu(Mtu.MTU_512).build());
        assertThat(call(TCP, linux.local()).succeeds()).contains("REJECTED status=26");
    }

    @Test
    void linuxHearsThatWeGaveUp() throws InterruptedException {
        Program server = serve(TCP, linux.address(), "accept-late");
        connect(TCP, linux.address(), Duration.ofMillis(600));

        next(UNREACHABLE);
        assertThat(server.fails()).contains("CONNECT_REQUEST", "Invalid argument");
    }

    @Test
    void aSlowLinuxServerIsWaitedFor() throws InterruptedException {
        Program server = serve(TCP, linux.address(), "accept-late");
        CmId id = connect(TCP, linux.address(), TIMEOUT);

        next(ESTABLISHED);
        assertThat(manager.counter(CmCounter.RECEIVED)).as("the REP and MRAs").isGreaterThan(1);
        assertThat(manager.counter(CmCounter.UNEXPECTED)).isZero();
        assertThat(disconnect(id, server)).containsOnlyOnce("CONNECT_REQUEST");
    }

    @Test
    void everyOtherMessageToLinuxMayBeLost() throws InterruptedException {
        Program server = serve(TCP, linux.address(), "accept");
        // The destination QP is at bit 104 of the UDP datagram. The first REQ, RTU and DREQ are dropped.
        linux.run("nft 'table inet cm { chain in { type filter hook input priority 0;"
                + " udp dport 4791 @th,104,24 1 numgen inc mod 2 == 0 counter drop; }; }'");
        try {
            CmId id = connect(TCP, linux.address(), TIMEOUT);
            next(ESTABLISHED);
            disconnect(id, server);
            assertThat(linux.run("nft list table inet cm")).containsPattern("packets [3-9]");
        } finally {
            linux.run("nft delete table inet cm");
        }
    }

    private Program run(PortSpace space, InetAddress address, String action) {
        return linux.start(String.join(
                " ",
                probe.toString(),
                space.name().toLowerCase(Locale.ROOT),
                address.getHostAddress(),
                "" + PORT,
                action));
    }

    private Program serve(PortSpace space, InetAddress address, String action) {
        Program server = run(space, address, action);
        server.awaitOutput("listening");
        return server;
    }

    private Program call(PortSpace space, InetAddress address) {
        file.listen(space, new InetSocketAddress(address, PORT), 0);
        return run(space, address, "connect");
    }

    private CmId connect(PortSpace space, InetAddress address, Duration timeout) throws InterruptedException {
        CmId id = file.createId(space);
        id.resolveAddress(new InetSocketAddress(address, PORT), TIMEOUT);
        next(ADDRESS_RESOLVED);
        id.resolveRoute();
        next(ROUTE_RESOLVED);
        equip(id).connect(offer(space == TCP ? 56 : 180), timeout);
        return id;
    }

    private String disconnect(CmId id, Program peer) throws InterruptedException {
        peer.awaitOutput("ESTABLISHED");
        id.disconnect();
        next(DISCONNECTED).check();
        return peer.succeeds();
    }

    private CmEvent next(CmEvent.Type type) throws InterruptedException {
        CmEvent event = file.await(TIMEOUT);
        assertThat(event).as("%s", type).isNotNull();
        file.acknowledge(event);
        return event.expect(type);
    }

    private static CmId equip(CmId id) {
        id.createQueuePair(id.device()
                .createProtectionDomain()
                .queuePair(id.portSpace().qpType())
                .completionQueue(id.device().createCompletionQueue(4)));
        return id;
    }

    private static ConnectParameters offer(int dataLength) {
        return ConnectParameters.defaults()
                .withResponderResources(3)
                .withInitiatorDepth(8)
                .withPrivateData(ours(dataLength));
    }

    /** How the probe prints an event that carries our private data. */
    private static String line(CmEvent.Type type, int status, int dataLength) {
        return type.cName() + " status=" + status + " data=" + HexFormat.of().formatHex(ours(dataLength));
    }

    private static byte[] ours(int length) {
        return counting(length, 1, 1);
    }

    private static byte[] theirs(int length) {
        return counting(length, 255, -1);
    }

    private static byte[] counting(int length, int first, int step) {
        byte[] bytes = new byte[length];
        for (int i = 0; i < length; i++) {
            bytes[i] = (byte) (first + i * step);
        }
        return bytes;
    }
}
