package io.jrxe.transport;

import static io.jrxe.testing.Frame.nak;
import static io.jrxe.testing.Op.ACK;
import static io.jrxe.testing.Op.ATOMIC_ACK;
import static io.jrxe.testing.Op.COMPARE_SWAP;
import static io.jrxe.testing.Op.FETCH_ADD;
import static io.jrxe.testing.Op.FLUSH;
import static io.jrxe.testing.Op.READ;
import static io.jrxe.testing.Op.RESEND;
import static io.jrxe.testing.Op.RESPONSE_FIRST;
import static io.jrxe.testing.Op.SELECTIVE_ACK;
import static io.jrxe.verbs.Access.LOCAL_WRITE;
import static io.jrxe.verbs.Access.REMOTE_READ;
import static io.jrxe.verbs.Access.REMOTE_WRITE;
import static io.jrxe.verbs.Access.WINDOW_BIND;
import static io.jrxe.verbs.QpState.ERR;
import static io.jrxe.verbs.QpState.RESET;
import static io.jrxe.verbs.QpState.RTS;
import static java.time.Duration.ofNanos;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.internal.Internals;
import io.jrxe.testing.Frame;
import io.jrxe.testing.Op;
import io.jrxe.testing.Side;
import io.jrxe.testing.Simulation;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.MemoryWindow;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.QpAttributes;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.ReceiveRequest;
import io.jrxe.verbs.RemoteRegion;
import io.jrxe.verbs.SendRequest;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A device whose peer is hostile. It turns any bytes into packets with valid ICRCs for live queue pairs, mostly near
 * the right PSNs, keys and addresses, and checks that only granted memory is read or changed.
 *
 * <p>All its regions are parts of one buffer. What no peer may read starts as {@link #SECRET}, which no packet carries
 * in; so those bytes must never leave, and must stay wherever no peer may write.
 */
final class PacketFuzzTarget extends Simulation {
    private static final byte SECRET = 0x5E;
    private static final int PART = 1024;

    /** Too few to fill a queue. */
    private static final int MAX_STEPS = 120;

    // Each part lies between two that are not granted at all.
    private static final int OPEN = PART, WRITABLE = 3 * PART, READABLE = 5 * PART, WINDOW = 7 * PART;
    private static final int LANDING = 9 * PART, FOREIGN = 11 * PART, SIZE = 13 * PART;

    private static final Op[] OPS = Op.values();
    private static final Set<Op> BARE = Set.of(READ, ACK, ATOMIC_ACK, COMPARE_SWAP, FETCH_ADD, FLUSH, RESEND);
    private static final int[] SIZES = {0, 1, 8, 256, 256, 256, 44, 257, 16};

    private final ByteBuffer memory;
    private final byte[] before = new byte[SIZE];
    private final List<RemoteRegion> targets = new ArrayList<>();
    private final List<Side> sides = new ArrayList<>();
    private final MemoryRegion landing;
    private final ByteBuffer input;

    private PacketFuzzTarget(byte[] data) {
        input = ByteBuffer.wrap(data);
        options.probes(true);
        setup.psn = 0xFFFFFD;
        setup.rnrRetries = 2;
        setup.timeout = 10;
        a = new Side(device("10.0.0.1"), QpType.RC).sibling(builder -> builder.sendDepth(2 * MAX_STEPS + 1));
        memory = a.region.buffer().slice(0, SIZE);
        Arrays.fill(before, SECRET);
        IntStream.of(OPEN, READABLE, WINDOW).forEach(part -> Arrays.fill(before, part, part + PART, (byte) 1));
        memory.put(0, before);
        a.region.close();
        a.region = a.domain.register(memory, LOCAL_WRITE, WINDOW_BIND);
        landing = part(a.domain, LANDING, 1L << 32, LOCAL_WRITE);
        MemoryWindow window = a.domain.createWindow(MemoryWindow.Type.TYPE_2);
        toPeer(a, RTS)
                .perform(new SendRequest().bind(window, a.region, WINDOW, PART, setup.access))
                .check();
        Stream.of(
                        part(a.domain, OPEN, -PART, setup.access),
                        part(a.domain, WRITABLE, 0, LOCAL_WRITE, REMOTE_WRITE),
                        part(a.domain, READABLE, Long.MAX_VALUE - 511, REMOTE_READ),
                        part(a.device.createProtectionDomain(), FOREIGN, 0, setup.access),
                        landing,
                        a.region)
                .forEach(region -> targets.add(region.remote()));
        targets.add(window.remote());
        sides.add(a);
        for (QpType type : List.of(QpType.UC, QpType.UD)) {
            sides.add(toPeer(new Side(a.domain, a.cq, type, builder -> builder), RTS));
        }
    }

    /** Plays the bytes, and returns the target's counters. */
    static Map<Counter, Long> suffer(byte[] data) {
        PacketFuzzTarget target = new PacketFuzzTarget(data);
        try {
            for (int step = 0; step < MAX_STEPS && target.input.hasRemaining(); step++) {
                target.step();
            }
            target.network.runUntilQuiet();
            return target.check();
        } finally {
            target.closeNetwork();
        }
    }

    private void step() {
        int choice = next();
        Side side = sides.get(Math.max(0, choice % 4 - 1));
        if (side.qp.state() == ERR) {
            side.qp.modify(RESET);
            toPeer(side, RTS);
        }
        switch (choice / 4 % 16) {
            case 0, 1 -> side.qp.post(new ReceiveRequest().local(landing, 0, next() * 4L));
            case 2, 3 -> postOwnWork();
            case 4 -> network.run(ofNanos(1L << (next() % 24)));
            case 5 -> agreeOnSelectiveRecovery();
            default -> attack(side, choice < 192);
        }
    }

    private void postOwnWork() {
        SendRequest request = a.request(0).local(landing, 0, 8 + next() * 3L);
        SendRequest chosen = switch (next() % 4) {
            case 0 -> request.local(a.region, READABLE, 600);
            case 1 -> request.fetchAndAdd(0, 1, 1);
            default -> request.read(0, 1);
        };
        a.post(chosen);
    }

    /** In both directions. */
    private void agreeOnSelectiveRecovery() {
        QpAttributes now = a.qp.query();
        int psn = now.sendPsn();
        postOwnWork();
        postOwnWork();
        settle();
        peerPort = PEER.getPort();
        play(Frame.offer(now.receivePsn() - 1), nak(psn, 0x60), Frame.selectiveAck(psn));
    }

    private void attack(Side side, boolean andWait) {
        Op op = OPS[next() % OPS.length];
        QpAttributes now = side.qp.query();
        boolean response = op == SELECTIVE_ACK || (op.compareTo(RESPONSE_FIRST) >= 0 && op.compareTo(ATOMIC_ACK) <= 0);
        int nearPsn = response ? now.sendPsn() - 1 - next() % 8 : now.receivePsn() + Math.max(0, next() % 8 - 4);
        RemoteRegion target = targets.get(next() % targets.size());
        int size = BARE.contains(op) ? 0 : SIZES[next() % SIZES.length];
        Frame frame = op.at((op == RESEND ? nearPsn - 4 : nearPsn) + (int) rarely())
                .to(
                        target.address() + next() * 4L + rarely(),
                        target.key(),
                        (next() % 2 == 0 ? size : next() * 4L) + rarely())
                .word(op == FLUSH ? next() : target.key())
                .bytes(size);
        Arrays.fill(frame.payload, (byte) 2);
        if (op == SELECTIVE_ACK) {
            int[] ranges = IntStream.range(0, 2 * (next() % 4))
                    .map(at -> (at % 2 == 0 ? nearPsn : 0) + next() % 4 + (int) rarely())
                    .toArray();
            frame.payload = Frame.selectiveAck(0, ranges).payload;
        }
        frame.syndrome = next() % 2 == 0 ? 0x1F : next();
        byte[] packet = frame.encode(side.qp.number(), side.qp.type() == QpType.UC);
        if (next() >= 240) {
            packet = Arrays.copyOf(packet, Math.max(1, packet.length + (byte) next()));
            packet[next() % Math.min(12, packet.length)] ^= (byte) next();
        }
        network.inject(PEER, a.device.address(), packet);
        if (andWait) {
            settle();
        }
    }

    private Map<Counter, Long> check() {
        assertThat(log.lines).allMatch(line -> line.contains("dropped"));
        IntStream.of(OPEN, WRITABLE, WINDOW, LANDING).forEach(part -> memory.get(part, before, part, PART));
        assertThat(memory.mismatch(ByteBuffer.wrap(before)))
                .as("the first byte changed outside a grant")
                .isNegative();
        for (Frame frame : sent()) {
            // A header that a mangled opcode turned into a payload may hold one such byte by chance.
            String leaving = HexFormat.of().formatHex(frame.payload)
                    + (frame.op == ATOMIC_ACK ? Long.toHexString(frame.operand) : "");
            assertThat(leaving).as("%s", frame).doesNotContain("5e5e");
        }
        assertThat(Internals.DEVICE
                        .of(a.device)
                        .lanes
                        .first
                        .engine
                        .io
                        .packetPool
                        .bytes())
                .as("what is still kept")
                .isZero();
        return Stream.of(Counter.values()).collect(Collectors.toMap(counter -> counter, a::count));
    }

    private MemoryRegion part(ProtectionDomain domain, int start, long iova, Access... access) {
        return domain.region()
                .buffer(memory.slice(start, PART))
                .iova(iova)
                .access(access)
                .register();
    }

    /** Mostly 0; otherwise a small step, or a leap towards an overflow. */
    private long rarely() {
        int choice = next();
        return choice < 208 ? 0 : (long) (byte) next() << (choice < 240 ? 0 : 4 * (choice - 240));
    }

    private int next() {
        return input.hasRemaining() ? input.get() & 0xFF : 0;
    }
}
