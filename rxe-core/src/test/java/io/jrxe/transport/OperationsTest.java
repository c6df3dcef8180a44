package io.jrxe.transport;

import static io.jrxe.verbs.QpType.RC;
import static io.jrxe.verbs.QpType.UC;
import static io.jrxe.verbs.QpType.UD;
import static java.nio.ByteOrder.nativeOrder;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.jrxe.testing.Fabric;
import io.jrxe.testing.QpSetup;
import io.jrxe.testing.Side;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.FlushType;
import io.jrxe.verbs.MemoryWindow;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.ReceiveRequest;
import io.jrxe.verbs.SendRequest;
import io.jrxe.verbs.WorkOpcode;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Every operation at the awkward sizes of each MTU, across the PSN wrap, over each kind of link. */
class OperationsTest {
    private static final int LOCAL = 13;
    private static final int REMOTE = 24;
    private static final int GRH = 40;

    private Side a;
    private Side b;
    private ByteBuffer expectedA;
    private ByteBuffer expectedB;
    private int round;

    @ParameterizedTest
    @EnumSource
    void eachMovesItsBytesAndNoOthers(Fabric fabric) {
        try (Fabric.Devices devices = fabric.open()) {
            for (Mtu mtu : Mtu.values()) {
                int n = mtu.bytes();
                for (Kind kind : Kind.values()) {
                    for (int size : kind.isWord() ? List.of(8) : List.of(0, 1, n - 1, n, n + 1, 2 * n + 3)) {
                        Stream.of(QpType.values())
                                .filter(type -> kind.suits(type) && (type != UD || size <= n))
                                .forEach(type -> acrossTheWrap(devices, type, mtu, kind, size));
                    }
                }
            }
            assertThat(Counter.values())
                    .filteredOn(counter -> counter.name().matches("DROP_(BAD.*|MALFORMED|WRONG_SOURCE)|SEND_ERR"))
                    .allMatch(counter ->
                            devices.one().counter(counter) + devices.other().counter(counter) == 0);
        }
    }

    @ParameterizedTest
    @EnumSource
    void longMessagesArriveWhole(Fabric fabric) {
        try (Fabric.Devices devices = fabric.open()) {
            use(devices.connect());
            a.allocate(3 << 20);
            b.allocate(3 << 20);
            Stream.of(Kind.SEND, Kind.WRITE, Kind.READ).forEach(kind -> check(kind, (3 << 20) - 101));
        }
    }

    private void acrossTheWrap(Fabric.Devices devices, QpType type, Mtu mtu, Kind kind, int size) {
        QpSetup setup = new QpSetup();
        setup.mtu = mtu;
        setup.psn = 0xFFFFFF;
        setup.timeout = 19;
        use(devices.connect(type, setup));
        try {
            check(kind, size);
            check(kind, size);
        } catch (RuntimeException | AssertionError e) {
            throw new AssertionError(type + " " + kind + " of " + size + " bytes at " + mtu, e);
        }
        a.domain.close();
        b.domain.close();
    }

    private void use(Fabric.Connection connection) {
        a = connection.a();
        b = connection.b();
    }

    private void check(Kind kind, int size) {
        expectedA = ByteBuffer.wrap(a.fill(++round)).order(nativeOrder());
        expectedB = ByteBuffer.wrap(b.fill(++round)).order(nativeOrder());
        SendRequest request = a.datagram(0, b).local(a.region, LOCAL, size);
        switch (kind) {
            case SEND, SEND_IMMEDIATE, SEND_INVALIDATE -> send(kind, request, size);
            case WRITE, WRITE_IMMEDIATE -> write(kind, request, size);
            case READ -> {
                complete(request.read(b.region.remote().slice(REMOTE, size)), WorkOpcode.READ, size);
                expectedA.put(LOCAL, expectedB, REMOTE, size);
            }
            case FLUSH ->
                complete(request.flush(b.region.remote().slice(REMOTE, size), FlushType.values()), WorkOpcode.FLUSH, 0);
            default -> changeWord(kind, request);
        }
        assertArrayEquals(expectedA.array(), a.bytes(), "the requester's memory");
        assertArrayEquals(expectedB.array(), b.bytes(), "the responder's memory");
        a.expectCompletions();
        b.expectCompletions();
    }

    private void send(Kind kind, SendRequest request, int size) {
        int header = b.qp.type() == UD ? GRH : 0;
        int key = 0;
        if (kind == Kind.SEND_INVALIDATE) {
            MemoryWindow window = b.domain.createWindow(MemoryWindow.Type.TYPE_2);
            b.perform(new SendRequest().bind(window, b.region, 0, 1)).check();
            key = window.key();
            request.invalidateRemote(key);
        } else if (kind == Kind.SEND_IMMEDIATE) {
            request.immediate(round);
        }
        b.qp.post(new ReceiveRequest().local(b.region, REMOTE, header + size + round % 4));
        complete(request, WorkOpcode.SEND, size);
        Completion received = received(WorkOpcode.RECEIVE, header + size, kind == Kind.SEND_IMMEDIATE);
        assertThat(received.invalidatedKey()).isEqualTo(key);
        expectedB.put(REMOTE, b.bytes(REMOTE, header)).put(REMOTE + header, expectedA, LOCAL, size);
    }

    private void write(Kind kind, SendRequest request, int size) {
        boolean immediate = kind == Kind.WRITE_IMMEDIATE;
        b.receive(REMOTE);
        request.write(b.region.remote().slice(REMOTE, size));
        complete(immediate ? request.immediate(round) : request, WorkOpcode.WRITE, size);
        if (immediate) {
            received(WorkOpcode.RECEIVE_WRITE_IMMEDIATE, size, true);
        } else { // on UC, only a later message shows that it has landed
            complete(a.request(0), WorkOpcode.SEND, 0);
            received(WorkOpcode.RECEIVE, 0, false);
        }
        expectedB.put(REMOTE, expectedA, LOCAL, size);
    }

    private void changeWord(Kind kind, SendRequest request) {
        long address = b.region.iova() + REMOTE;
        long old = expectedB.getLong(REMOTE);
        long operand = 0xF1E2D3C4B5A69788L;
        switch (kind) {
            case FETCH_AND_ADD -> request.fetchAndAdd(address, b.region.key(), operand);
            case COMPARE_AND_SWAP -> request.compareAndSwap(address, b.region.key(), old, operand);
            default -> request.atomicWrite(address, b.region.key(), operand);
        }
        complete(request, WorkOpcode.valueOf(kind.name()), Long.BYTES);
        expectedB.putLong(REMOTE, kind == Kind.FETCH_AND_ADD ? old + operand : operand);
        if (kind != Kind.ATOMIC_WRITE) {
            expectedA.putLong(LOCAL, old);
        }
    }

    private void complete(SendRequest request, WorkOpcode opcode, long length) {
        Completion done = a.perform(request).check();
        assertThat(List.of(done.opcode(), done.length(), done.qpNumber()))
                .isEqualTo(List.of(opcode, length, a.qp.number()));
    }

    private Completion received(WorkOpcode opcode, long length, boolean immediate) {
        Completion done = b.next().check();
        assertThat(List.of(done.opcode(), done.length(), done.hasImmediate(), done.immediate()))
                .isEqualTo(List.of(opcode, length, immediate, immediate ? round : 0));
        return done;
    }

    private enum Kind {
        SEND,
        SEND_IMMEDIATE,
        WRITE,
        WRITE_IMMEDIATE,
        SEND_INVALIDATE,
        READ,
        FLUSH,
        COMPARE_AND_SWAP,
        FETCH_AND_ADD,
        ATOMIC_WRITE;

        boolean suits(QpType type) {
            return type == RC || compareTo(type == UC ? WRITE_IMMEDIATE : SEND_IMMEDIATE) <= 0;
        }

        boolean isWord() {
            return compareTo(COMPARE_AND_SWAP) >= 0;
        }
    }
}
