package io.jrxe.cma;

import static io.jrxe.cma.CmEvent.Type.*;
import static io.jrxe.cma.Host.DEFAULTS;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.cma.Fabric.Pair;
import io.jrxe.internal.mad.Bytes;
import io.jrxe.internal.mad.Mad;
import io.jrxe.internal.mad.Message;
import io.jrxe.internal.mad.Message.Ids;
import io.jrxe.internal.mad.Message.Req;
import io.jrxe.internal.mad.Message.Mra;
import io.jrxe.internal.mad.Message.Rej;
import io.jrxe.internal.mad.Message.Rep;
import io.jrxe.internal.mad.Message.Rtu;
import io.jrxe.internal.mad.Message.Dreq;
import io.jrxe.internal.mad.Message.Drep;
import io.jrxe.internal.mad.Message.SidrReq;
import io.jrxe.internal.mad.Message.SidrRep;
import io.jrxe.verbs.RdmaException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;

/**
 * Reads any bytes as a script for a stranger and for the server's application. The stranger's messages have valid ICRCs
 * and the ids of live sessions, and then some bytes changed. A connection from an honest client must not notice.
 */
final class Ordeal {
    private static final int MAX_STEPS = 64;
    private static final Pattern LEGAL_EVENTS = Pattern.compile("(ADDRESS_RESOLVED ROUTE_RESOLVED )?"
            + "(REJECTED |UNREACHABLE |CONNECT_ERROR |ESTABLISHED (DISCONNECTED (TIMEWAIT_EXIT )?)?)?");

    private final ByteBuffer script;
    private final Fabric fabric;
    private final Host server;
    private final Stranger stranger;
    private final List<Side> sides = new ArrayList<>();

    private Ordeal(byte[] script, Fabric fabric) {
        this.script = ByteBuffer.wrap(script);
        this.fabric = fabric;
        this.server = fabric.server;
        this.stranger = new Stranger(fabric);
    }

    static byte[] randomScript(long seed) {
        byte[] script = new byte[512];
        new Random(seed).nextBytes(script);
        return script;
    }

    static void run(byte[] script) throws InterruptedException {
        try (Fabric fabric = new Fabric(1, limits -> limits.maxHalfOpen(6).maxTimewait(3))) {
            new Ordeal(script, fabric).run();
        }
    }

    private void run() throws InterruptedException {
        Side listener = server.listen();
        Pair honest = fabric.establish(listener);
        listener.reaction = event -> sides.add(server.equip(Side.of(event.id())));
        server.listen(PortSpace.UDP, server.address(), 0).reaction = listener.reaction;

        for (int step = 0; step < MAX_STEPS && script.hasRemaining(); step++) {
            switch (next(8)) {
                case 0 -> fabric.network.run(Duration.ofMillis(1L << next(18)));
                case 1 -> callStranger();
                case 2, 3 -> command();
                default -> send();
            }
        }

        fabric.assertWrites(honest.client());
        assertThat(honest.server().types()).containsExactly(ESTABLISHED);
        for (Side side : sides) {
            assertThat(side.types().stream().map(type -> type + " ").collect(joining()))
                    .matches(LEGAL_EVENTS);
            side.id.close();
        }
        fabric.settle();
        fabric.assertNoSessions();
        assertThat(server.counter(CmCounter.OPEN_IDS)).isEqualTo(3);
    }

    private void callStranger() {
        PortSpace space = next(4) == 0 ? PortSpace.UDP : PortSpace.TCP;
        Side side = server.route(server.newId(space), new InetSocketAddress(Stranger.ADDRESS.getAddress(), 1));
        server.equip(side).id.connect(DEFAULTS, Host.TIMEOUT);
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

    private void send() {
        fabric.network.run(Duration.ofMillis(1));
        byte[] datagram = Mad.encode(message()).array();
        for (int changes = Math.max(0, next(8) - 4); changes > 0; changes--) {
            datagram[next(256)] = (byte) next(256);
        }
        stranger.send(Stranger.ADDRESS, datagram);
    }

    private Message message() {
        Ids ids = stranger.heard.isEmpty()
                ? new Ids(0, 1, 0)
                : recent(stranger.heard).ids().swapped();
        ids = ids.local() == 0 ? new Ids(ids.transaction(), 1 + next(4), ids.remote()) : ids;
        Req request = stranger.request(1 + next(8), 16 + next(8));
        return switch (next(11)) {
            case 0 -> new Mra(ids, next(4), next(32));
            case 1 -> new Rej(ids, next(4), next(40), Bytes.EMPTY, Bytes.EMPTY);
            case 2 -> new Rep(ids, 1, request.offer(), 15, Bytes.EMPTY);
            case 3, 4 -> new Rtu(ids);
            case 5 ->
                new Dreq(ids, sides.isEmpty() ? 0 : recent(sides).queuePair().number());
            case 6 -> new Drep(ids);
            case 7 -> new SidrReq(request.ids(), PortSpace.UDP.serviceId(Host.PORT), 0xFFFF, request.privateData());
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
