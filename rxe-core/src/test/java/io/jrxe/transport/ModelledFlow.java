package io.jrxe.transport;

import static java.nio.ByteOrder.nativeOrder;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.jrxe.testing.QpSetup;
import io.jrxe.testing.Side;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.CompletionQueue;
import io.jrxe.verbs.FlushType;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.MemoryWindow;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.ReceiveRequest;
import io.jrxe.verbs.SendRequest;
import io.jrxe.verbs.WorkOpcode;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Queue;
import java.util.SplittableRandom;

/**
 * One direction of an RC connection, beside its model: an array on which each request takes effect as it is posted.
 * Requests overlap on the target's region, so one that is lost, repeated or overtaken shows in a later result.
 */
final class ModelledFlow {
    private static final int HOT_WORDS = 4;

    private final Side requester;
    private final Side responder;
    private final int mtu;
    private final SplittableRandom random;
    private final ByteBuffer model;
    private final MemoryWindow window;
    private final Queue<Expected> sends = new ArrayDeque<>();
    private final Queue<Expected> receives = new ArrayDeque<>();
    private final Queue<ReceiveRequest> unpostedReceives = new ArrayDeque<>();

    /** What was READ since the last fence. A change to it needs a fence, or a repeated READ could see the change. */
    private final BitSet unfenced = new BitSet();

    private final Completion completion = new Completion();
    private int left;
    private long id;
    private boolean windowIsBound;

    ModelledFlow(Side requester, Side responder, QpSetup setup, SplittableRandom random) {
        this.requester = requester;
        this.responder = responder;
        this.random = random;
        mtu = setup.mtu.bytes();
        int luck = random.nextInt(400);
        if (luck < 20) {
            responder.allocate(luck == 0 ? 1 << 20 : 64 << 10);
        }
        model = ByteBuffer.wrap(responder.fill(random.nextLong())).order(nativeOrder());
        window = requester.domain.createWindow(MemoryWindow.Type.TYPE_2);
        left = random.nextInt(1, 24);
    }

    /** Does some of what the two applications might do next. */
    void step() {
        for (int count = random.nextInt(-4, 6); count > 0 && !unpostedReceives.isEmpty(); count--) {
            responder.qp.post(unpostedReceives.remove());
        }
        SendRequest[] list = new SendRequest[Math.min(left, random.nextInt(8))];
        Arrays.setAll(list, unused -> plan());
        requester.post(list);
        drainOrResume();
        takeCompletions();
    }

    boolean isDone() {
        return left == 0 && sends.isEmpty() && receives.isEmpty();
    }

    void checkEnd() {
        takeCompletions();
        assertArrayEquals(model.array(), responder.bytes(), "the target's memory");
        assertNull(requester.qp.failure());
    }

    @Override
    public String toString() {
        return requester.qp + " awaits " + sends.stream().map(Expected::id).toList();
    }

    private SendRequest plan() {
        SendRequest request = new SendRequest().id(++id).fenced(random.nextInt(16) == 0);
        Expected expected = switch (random.nextInt(12)) {
            case 0, 1, 2 -> send(request);
            case 3, 4, 5 -> write(request);
            case 6, 7, 8 -> read(request);
            case 9, 10 -> atomic(request);
            default -> random.nextBoolean() ? flush(request) : bindOrInvalidate(request);
        };
        boolean signalled = --left == 0 || random.nextInt(4) > 0;
        sends.add(new Expected(id, expected.opcode, signalled, expected.check));
        return request.signalled(signalled);
    }

    private Expected send(SendRequest request) {
        byte[] message = source(request);
        byte[] landing = new byte[message.length + random.nextInt(3)];
        ReceiveRequest receive = new ReceiveRequest().id(id);
        describe(responder, landing, receive::addLocal);
        expectReceive(
                request,
                receive,
                WorkOpcode.RECEIVE,
                random.nextBoolean(),
                message.length,
                () -> assertArrayEquals(Arrays.copyOf(message, landing.length), landing, "the message"));
        return expect(WorkOpcode.SEND, () -> {});
    }

    private Expected write(SendRequest request) {
        byte[] message = source(request);
        int offset = offset(message.length);
        change(request.write(responder.region.remote().slice(offset, message.length)), offset, message.length);
        model.put(offset, message);
        if (random.nextInt(3) == 0) {
            expectReceive(
                    request,
                    new ReceiveRequest().id(id),
                    WorkOpcode.RECEIVE_WRITE_IMMEDIATE,
                    true,
                    message.length,
                    () -> {});
        }
        return expect(WorkOpcode.WRITE, () -> {});
    }

    private Expected read(SendRequest request) {
        byte[] landing = new byte[length()];
        int offset = offset(landing.length);
        byte[] expected = Arrays.copyOfRange(model.array(), offset, offset + landing.length);
        describe(requester, landing, request.read(responder.region.remote().slice(offset, landing.length))::addLocal);
        unfenced.set(offset, offset + landing.length);
        return expect(WorkOpcode.READ, () -> assertArrayEquals(expected, landing, "the bytes read"));
    }

    private Expected atomic(SendRequest request) {
        int offset = random.nextInt(HOT_WORDS) * Long.BYTES;
        long address = responder.region.iova() + offset;
        int key = responder.region.key();
        long old = model.getLong(offset);
        long operand = random.nextLong();
        change(request, offset, Long.BYTES);
        if (random.nextInt(5) == 0) {
            request.atomicWrite(address, key, operand);
            model.putLong(offset, operand);
            return expect(WorkOpcode.ATOMIC_WRITE, () -> {});
        }
        ByteBuffer result = ByteBuffer.allocate(Long.BYTES).order(nativeOrder());
        request.local(requester.domain.register(result, Access.LOCAL_WRITE));
        Runnable check = () -> assertEquals(old, result.getLong(0), "the old value");
        if (random.nextBoolean()) {
            request.fetchAndAdd(address, key, operand);
            model.putLong(offset, old + operand);
            return expect(WorkOpcode.FETCH_AND_ADD, check);
        }
        boolean matches = random.nextBoolean();
        request.compareAndSwap(address, key, matches ? old : ~old, operand);
        model.putLong(offset, matches ? operand : old);
        return expect(WorkOpcode.COMPARE_AND_SWAP, check);
    }

    private Expected flush(SendRequest request) {
        request.flush(responder.region.remote(), random.nextBoolean() ? FlushType.GLOBAL : FlushType.PERSISTENT);
        return expect(WorkOpcode.FLUSH, () -> {});
    }

    /** These send nothing, but keep their place in the queue through every resend. Neither may run twice. */
    private Expected bindOrInvalidate(SendRequest request) {
        windowIsBound = !windowIsBound;
        if (windowIsBound) {
            request.bind(window, requester.region, 0, 1).keyTag(0);
        } else {
            request.invalidate(window.key() & ~0xFF);
        }
        return expect(windowIsBound ? WorkOpcode.BIND_WINDOW : WorkOpcode.INVALIDATE, () -> {});
    }

    private void expectReceive(
            SendRequest request,
            ReceiveRequest receive,
            WorkOpcode opcode,
            boolean immediate,
            int length,
            Runnable check) {
        int value = immediate ? random.nextInt() : 0;
        boolean solicited = random.nextBoolean();
        (immediate ? request.immediate(value) : request).solicited(solicited);
        unpostedReceives.add(receive);
        receives.add(new Expected(id, opcode, true, () -> {
            assertEquals(
                    List.of((long) length, immediate, value, solicited),
                    List.of(
                            completion.length(),
                            completion.hasImmediate(),
                            completion.immediate(),
                            completion.solicited()));
            check.run();
        }));
    }

    private void drainOrResume() {
        if (requester.qp.state() == QpState.RTS && random.nextInt(30) == 0) {
            requester.qp.modify(QpState.SQD);
        } else if (requester.qp.state() == QpState.SQD) {
            try {
                requester.qp.modify(QpState.RTS);
            } catch (RdmaException e) {
                assertEquals(RdmaException.Reason.BUSY, e.reason());
            }
        }
    }

    private void takeCompletions() {
        long lastSent = take(requester.cq, sends);
        take(responder.qp.receiveCompletionQueue(), receives);
        assertTrue(receives.isEmpty() || receives.peek().id > lastSent, "a message completed before it was received");
    }

    /** Returns the id of the last completion, or 0. A completion also vouches for the unsignalled work before it. */
    private long take(CompletionQueue cq, Queue<Expected> queue) {
        long last = 0;
        while (cq.poll(completion)) {
            last = completion.check().id();
            Expected next;
            do {
                next = queue.poll();
                assertNotNull(next, () -> "nothing asked for " + completion);
                next.check.run();
            } while (!next.signalled);
            assertEquals(List.of(next.id, next.opcode), List.of(last, completion.opcode()));
        }
        return last;
    }

    private void change(SendRequest request, int offset, int length) {
        if (!unfenced.get(offset, offset + length).isEmpty()) {
            request.fenced(true);
            unfenced.clear();
        }
    }

    private byte[] source(SendRequest request) {
        byte[] message = Side.noise(random.nextLong(), length());
        describe(requester, message, request.inline(message.length <= 64 && random.nextBoolean())::addLocal);
        return message;
    }

    /** Registers the array and names all of it, in up to three ranges. */
    private void describe(Side owner, byte[] bytes, RangeList ranges) {
        MemoryRegion region = owner.domain.register(ByteBuffer.wrap(bytes), Access.LOCAL_WRITE);
        int done = 0;
        for (int cuts = random.nextInt(3); cuts >= 0; cuts--) {
            int part = cuts == 0 ? bytes.length - done : random.nextInt(bytes.length - done + 1);
            ranges.add(region, done, part);
            done += part;
        }
    }

    private int length() {
        return switch (random.nextInt(8)) {
            case 0 -> random.nextInt(model.capacity() + 1);
            case 1, 2 -> Math.max(0, random.nextInt(4) * mtu + random.nextInt(-1, 2));
            case 3, 4 -> random.nextInt(3 * mtu);
            default -> random.nextInt(64);
        };
    }

    private int offset(int length) {
        return random.nextInt(Math.min(random.nextBoolean() ? 64 : Integer.MAX_VALUE, model.capacity() - length + 1));
    }

    private Expected expect(WorkOpcode opcode, Runnable check) {
        return new Expected(id, opcode, true, check);
    }

    private record Expected(long id, WorkOpcode opcode, boolean signalled, Runnable check) {}

    private interface RangeList {
        void add(MemoryRegion region, long offset, long length);
    }
}
