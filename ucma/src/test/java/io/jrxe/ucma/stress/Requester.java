package io.jrxe.ucma.stress;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.ucma.Endpoint;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.RemoteRegion;
import io.jrxe.verbs.SendRequest;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;

/** One thread's sends, writes, reads and atomics. */
final class Requester {
    final Buffers buffers;
    private final int id;
    private final Caller caller;
    private final Endpoint endpoint;
    private final SplittableRandom random;
    private final Ledger ledger;
    private final Counter counter;

    /** Memory at the peer that only this thread writes, and the stamps that it may hold. */
    private final RemoteRegion window;

    private final Set<Integer> mayBeInWindow = new HashSet<>();
    private int sequence;

    Requester(int id, Caller caller, Side peer, Ledger ledger, Counter counter) {
        this.id = id;
        this.caller = caller;
        this.ledger = ledger;
        this.counter = counter;
        endpoint = caller.side.endpoint();
        random = caller.random;
        buffers = new Buffers(endpoint.protectionDomain());
        ByteBuffer bytes = ByteBuffer.allocate(length());
        Payload.fill(bytes, 0);
        mayBeInWindow.add(0);
        window = peer.endpoint()
                .protectionDomain()
                .register(bytes, Access.LOCAL_WRITE, Access.REMOTE_READ, Access.REMOTE_WRITE)
                .remote();
    }

    void step() {
        int what = random.nextInt(12);
        if (what < 4) {
            send(caller.decidesToGiveUp(true));
        } else if (what < 5) {
            burst(random.nextInt(2, Buffers.COUNT + 1), null);
        } else if (what < 7) {
            write(random.nextBoolean());
        } else {
            stepUnseen();
        }
        caller.pause();
    }

    /** A request in which the peer's application takes no part. */
    void stepUnseen() {
        switch (random.nextInt(5)) {
            case 0 -> write(false);
            case 1, 2 -> read();
            case 3 -> add();
            default -> swap();
        }
    }

    void send(boolean givesUp) {
        int stamp = Payload.stamp(id, ++sequence);
        ledger.sent(stamp, Fate.MAYBE);
        try (Buffers.Loan loan = buffers.lend(length())) {
            ByteBuffer bytes = loan.bytes;
            Payload.fill(bytes, stamp);
            Fate fate = switch (random.nextInt(4)) {
                case 0 -> post(givesUp, new SendRequest().send(), loan);
                case 1 ->
                    caller.run(
                            givesUp,
                            timeout -> endpoint.sendWithImmediate(bytes, stamp, timeout),
                            () -> endpoint.sendWithImmediateAsync(bytes, stamp));
                default ->
                    caller.run(givesUp, timeout -> endpoint.send(bytes, timeout), () -> endpoint.sendAsync(bytes));
            };
            ledger.sent(stamp, fate);
        }
    }

    /** @param receiver if not null, takes the messages on this thread, and then none is given up */
    void burst(int count, Receiver receiver) {
        record Pending(int stamp, Buffers.Loan loan, CompletableFuture<Void> future) {}
        List<Pending> burst = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int stamp = Payload.stamp(id, ++sequence);
            Buffers.Loan loan = buffers.lend(length());
            Payload.fill(loan.bytes, stamp);
            ledger.sent(stamp, Fate.MAYBE);
            burst.add(new Pending(stamp, loan, endpoint.sendAsync(loan.bytes)));
        }
        if (receiver != null) {
            receiver.take(count);
        }
        // In any order, since it is the last ones that can still be withdrawn.
        while (!burst.isEmpty()) {
            Pending next = burst.remove(random.nextInt(burst.size()));
            boolean givesUp = receiver == null && caller.decidesToGiveUp(true);
            ledger.sent(next.stamp(), caller.await(givesUp, next.future()).fate());
            next.loan().close();
        }
    }

    /** An empty message tells one receiver to stop. */
    void sendLast() {
        ByteBuffer empty = ByteBuffer.allocate(0);
        caller.run(false, timeout -> endpoint.send(empty, timeout), () -> endpoint.sendAsync(empty));
    }

    private void write(boolean announced) {
        int stamp = Payload.stamp(id, ++sequence);
        boolean givesUp = caller.decidesToGiveUp(true);
        Fate fate;
        try (Buffers.Loan loan = buffers.lend((int) window.length())) {
            ByteBuffer bytes = loan.bytes;
            Payload.fill(bytes, stamp);
            if (announced) {
                ledger.sent(stamp, Fate.MAYBE);
                fate = caller.run(
                        givesUp,
                        timeout -> endpoint.writeWithImmediate(bytes, window, stamp, timeout),
                        () -> endpoint.writeWithImmediateAsync(bytes, window, stamp));
                ledger.sent(stamp, fate);
            } else if (random.nextInt(4) == 0) {
                fate = post(givesUp, new SendRequest().write(window), loan);
            } else {
                fate = caller.run(
                        givesUp,
                        timeout -> endpoint.write(bytes, window, timeout),
                        () -> endpoint.writeAsync(bytes, window));
            }
        }
        if (fate == Fate.DONE) {
            mayBeInWindow.clear();
        }
        if (fate != Fate.NEVER) {
            mayBeInWindow.add(stamp);
        }
        if (fate != Fate.DONE) {
            read(); // before the next WRITE hides what became of this one
        }
    }

    private void read() {
        boolean givesUp = caller.decidesToGiveUp(true);
        try (Buffers.Loan loan = buffers.lend((int) window.length())) {
            ByteBuffer bytes = loan.bytes;
            Fate fate = random.nextInt(4) == 0
                    ? post(givesUp, new SendRequest().read(window), loan)
                    : caller.run(
                            givesUp,
                            timeout -> endpoint.read(window, bytes, timeout),
                            () -> endpoint.readAsync(window, bytes));
            if (fate == Fate.DONE) {
                int stamp = Payload.check(bytes, bytes.limit());
                assertThat(mayBeInWindow).as("the WRITEs that a READ may find").contains(stamp);
                mayBeInWindow.retainAll(Set.of(stamp));
            }
        }
    }

    private void add() {
        counter.mayRise();
        Caller.Result<Long> result = caller.call(
                caller.decidesToGiveUp(true),
                timeout -> endpoint.fetchAndAdd(counter.remote, 1, timeout),
                () -> endpoint.fetchAndAddAsync(counter.remote, 1));
        if (result.fate() == Fate.DONE) {
            counter.roseFrom(result.value());
        } else if (result.fate() == Fate.NEVER) {
            counter.didNotRise();
        }
    }

    private void swap() {
        long guess = counter.guess();
        counter.mayRise();
        Caller.Result<Long> result = caller.call(
                caller.decidesToGiveUp(true),
                timeout -> endpoint.compareAndSwap(counter.remote, guess, guess + 1, timeout),
                () -> endpoint.compareAndSwapAsync(counter.remote, guess, guess + 1));
        if (result.fate() == Fate.DONE && result.value() == guess) {
            counter.roseFrom(guess);
        } else if (result.fate() != Fate.MAYBE) {
            counter.didNotRise();
        }
    }

    private Fate post(boolean givesUp, SendRequest request, Buffers.Loan loan) {
        request.local(loan.region, 0, loan.bytes.limit());
        return caller.run(givesUp, timeout -> endpoint.post(request, timeout), () -> endpoint.postAsync(request));
    }

    /** Short ones are copied and long ones lent. */
    private int length() {
        return random.nextInt(Payload.MIN_BYTES, 1 + (random.nextBoolean() ? 100 : Payload.MAX_BYTES));
    }
}
