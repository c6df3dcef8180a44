package io.jrxe.cma;

import static io.jrxe.cma.CmEvent.Type.*;
import static io.jrxe.cma.CmHost.DEFAULTS;
import static io.jrxe.cma.RawFlowPeer.PROBE;
import static io.jrxe.cma.RawFlowPeer.PROBE_REPLY;
import static io.jrxe.cma.RawFlowPeer.RESET;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.cma.CmNetwork.Pair;
import io.jrxe.internal.cma.PortTable;
import io.jrxe.internal.mad.Bytes;
import io.jrxe.internal.mad.CmMessage;
import io.jrxe.internal.mad.CmMessage.Drep;
import io.jrxe.internal.mad.CmMessage.Dreq;
import io.jrxe.internal.mad.CmMessage.Ids;
import io.jrxe.internal.mad.CmMessage.Mra;
import io.jrxe.internal.mad.CmMessage.Rej;
import io.jrxe.internal.mad.CmMessage.Rep;
import io.jrxe.internal.mad.CmMessage.Req;
import io.jrxe.internal.mad.CmMessage.Rtu;
import io.jrxe.internal.mad.CmMessage.SidrRep;
import io.jrxe.internal.mad.CmMessage.SidrReq;
import io.jrxe.internal.mad.Mad;
import io.jrxe.sim.SimulatedPacket;
import io.jrxe.verbs.RdmaException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;

/**
 * Reads any bytes as a script for a raw peer and for the server's application. That peer's messages have valid ICRCs
 * and the ids of live sessions, and then some bytes changed. They come the standard way or on flows, among probes, pings,
 * resets and refusals, of which some claim to be of an honest connection. That connection must not notice.
 */
final class CmFuzzDriver {
    private static final int MAX_STEPS = 64;
    private static final Pattern LEGAL_EVENTS = Pattern.compile("(ADDRESS_RESOLVED ROUTE_RESOLVED )?"
            + "(REJECTED |UNREACHABLE |CONNECT_ERROR |ESTABLISHED (DISCONNECTED (TIMEWAIT_EXIT )?)?)?");

    private final ByteBuffer script;
    private final CmNetwork fabric;
    private final CmHost server;
    private final RawMadPeer rawPeer;
    private final RawFlowPeer flowPeer;
    private final List<SimulatedPacket> heard = new ArrayList<>();
    private final List<EventRecorder> sides = new ArrayList<>();

    private CmFuzzDriver(byte[] script, CmNetwork fabric) {
        this.script = ByteBuffer.wrap(script);
        this.fabric = fabric;
        this.server = fabric.server;
        this.rawPeer = new RawMadPeer(fabric);
        this.flowPeer = new RawFlowPeer(fabric);
        fabric.network.observe(packet -> {
            InetAddress to = packet.destination().getAddress();
            if (CmNetwork.decode(packet) != null
                    && (to.equals(RawFlowPeer.ADDRESS) || to.equals(RawMadPeer.ADDRESS.getAddress()))) {
                heard.add(packet);
            }
        });
    }

    static byte[] randomScript(long seed) {
        byte[] script = new byte[512];
        new Random(seed).nextBytes(script);
        return script;
    }

    static void run(byte[] script) throws InterruptedException {
        try (CmNetwork fabric = new CmNetwork(1, limits -> limits.maxHalfOpen(6).maxTimewait(3))) {
            new CmFuzzDriver(script, fabric).run();
        }
    }

    private void run() throws InterruptedException {
        EventRecorder listener = server.listen();
        Pair honest = fabric.establish(listener);
        listener.reaction = event -> sides.add(server.equip(EventRecorder.of(event.id())));
        server.listen(PortSpace.UDP, server.address(), 0).reaction = listener.reaction;

        InetSocketAddress honestPort =
                honest.server().queuePair().query().destination().address();
        int sockets = fabric.wire.sockets();
        for (int step = 0; step < MAX_STEPS && script.hasRemaining(); step++) {
            switch (next(12)) {
                case 0 -> fabric.network.run(Duration.ofMillis(1L << next(18)));
                case 1 -> callStranger();
                case 2, 3 -> command();
                case 4, 5 -> answerOnFlow();
                case 6 -> forge(honestPort);
                default -> send();
            }
        }

        fabric.assertWrites(honest.client());
        assertThat(honest.server().types()).containsExactly(ESTABLISHED);
        for (EventRecorder side : sides) {
            assertThat(side.types().stream().map(type -> type + " ").collect(joining()))
                    .matches(LEGAL_EVENTS);
            side.id.close();
        }
        fabric.settle();
        fabric.assertNoSessions();
        assertThat(server.counter(CmCounter.OPEN_IDS)).isEqualTo(3);
        assertThat(fabric.wire.sockets()).isEqualTo(sockets);
    }

    private void callStranger() {
        PortSpace space = next(4) == 0 ? PortSpace.UDP : PortSpace.TCP;
        InetAddress stranger = next(2) == 0 ? RawMadPeer.ADDRESS.getAddress() : RawFlowPeer.ADDRESS;
        EventRecorder side = server.route(server.newId(space), new InetSocketAddress(stranger, 1));
        server.equip(side).id.connect(DEFAULTS, CmHost.TIMEOUT);
        sides.add(side);
    }

    private void command() {
        if (sides.isEmpty()) {
            return;
        }
        CmId id = recent(sides).id;
        try {
            switch (next(6)) {
                case 0 -> id.reject();
                case 1 -> id.disconnect();
                case 2 -> id.close();
                default -> id.accept(DEFAULTS);
            }
        } catch (IllegalStateException | RdmaException e) {
            assertThat(e).hasMessageStartingWith("cannot ");
        }
    }

    /** Answers a recent packet on its own flow: most often as a jrxe would, and else with any of the five or a refusal. */
    private void answerOnFlow() {
        if (flowPeer.heard.isEmpty()) {
            return;
        }
        SimulatedPacket cause = recent(flowPeer.heard);
        int choice = next(12);
        if (choice == 0) {
            flowPeer.refuse(cause.source(), cause.destination());
            return;
        }
        int opcode = choice > 5 ? (cause.opcode() == PROBE ? PROBE_REPLY : RESET) : PROBE + choice - 1;
        byte[] payload = new byte[opcode == RESET ? 0 : next(4) > 0 ? cause.payload().length : next(256) * next(17)];
        if (payload.length > 0) {
            payload[0] = (byte) (next(8) / 7);
        }
        flowPeer.send(
                cause.destination(),
                cause.source(),
                RawFlowPeer.packet(opcode, RawFlowPeer.token(cause) + next(8) / 7, payload));
    }

    private void forge(InetSocketAddress honest) {
        List<InetSocketAddress> ends =
                next(2) == 0 ? List.of(honest, server.address()) : List.of(server.address(), honest);
        if (next(3) == 0) {
            flowPeer.refuse(ends.get(0), ends.get(1));
        } else {
            flowPeer.send(ends.get(0), ends.get(1), RawFlowPeer.packet(PROBE + next(5), next(256), new byte[next(32)]));
        }
    }

    /** A request takes one of the ways in, and any other message the way of the one that it answers. */
    private void send() {
        fabric.network.run(Duration.ofMillis(1));
        SimulatedPacket cause = heard.isEmpty() ? null : recent(heard);
        CmMessage message = message(cause);
        InetSocketAddress from = RawMadPeer.ADDRESS;
        InetSocketAddress to = server.device.address();
        if (message instanceof Req request && next(2) == 0) {
            from = RawFlowPeer.at(40_000 + next(3));
            to = server.address();
            message = RawFlowPeer.with(flowPeer.cookie(from) + next(8) / 7, request);
        } else if (cause != null && !(message instanceof CmMessage.Request)) {
            from = cause.destination();
            to = cause.source();
        }
        byte[] datagram = Mad.encode(message).array();
        for (int changes = Math.max(0, next(8) - 4); changes > 0; changes--) {
            datagram[next(256)] = (byte) next(256);
        }
        if (to.equals(server.device.address()) || next(8) == 7) {
            fabric.network.inject(from, to, RawMadPeer.packetOf(datagram));
            fabric.network.run(Duration.ofMillis(1));
        } else {
            flowPeer.send(from, to, RawMadPeer.packetOf(datagram));
        }
    }

    private CmMessage message(SimulatedPacket cause) {
        Ids ids =
                cause == null ? new Ids(0, 1, 0) : CmNetwork.decode(cause).ids().swapped();
        ids = ids.local() == 0 ? new Ids(ids.transaction(), 1 + next(4), ids.remote()) : ids;
        Req request = rawPeer.request(1 + next(8), 16 + next(8));
        return switch (next(11)) {
            case 0 -> new Mra(ids, next(4), next(32));
            case 1 -> new Rej(ids, next(4), next(40), Bytes.EMPTY, Bytes.EMPTY);
            case 2 -> new Rep(ids, 1, request.qp(), 15, Bytes.EMPTY);
            case 3, 4 -> new Rtu(ids);
            case 5 ->
                new Dreq(ids, sides.isEmpty() ? 0 : recent(sides).queuePair().number());
            case 6 -> new Drep(ids);
            case 7 ->
                new SidrReq(
                        request.ids(), PortTable.serviceId(PortSpace.UDP, CmHost.PORT), 0xFFFF, request.privateData());
            case 8 -> new SidrRep(ids, 1, next(6), 17, 1, Bytes.EMPTY);
            default -> request;
        };
    }

    private <T> T recent(List<T> list) {
        return list.get(list.size() - 1 - next(Math.min(list.size(), 3)));
    }

    private int next(int bound) {
        return script.hasRemaining() ? (script.get() & 0xFF) % bound : 0;
    }
}
