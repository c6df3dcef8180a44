package io.jrxe.ucma.stress;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.RdmaException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;

/**
 * A fraction of a second of traffic between two fresh stacks. Rounds are short, and many have few threads, because one
 * thread's next call would rescue another whose wake-up was lost.
 */
public final class Round {
    /** A result that must come has come by now, even on a busy host. */
    static final Duration PATIENCE = Duration.ofSeconds(15);

    /** Ends a thread whose connection has. */
    static final class Ended extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    final Totals totals;
    private final SplittableRandom random;
    private final boolean quiet;
    private final Stacks stacks;
    private final Crew crew = new Crew();
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private final List<Runnable> checks = new ArrayList<>();
    private final AtomicReference<Throwable> failure = new AtomicReference<>();
    private Errands clientErrands;
    private Errands serverErrands;
    private int requesters;
    private volatile String closed = "nothing";
    private volatile boolean over;

    public Round(long seed, Totals totals) {
        this.totals = totals;
        random = new SplittableRandom(seed);
        quiet = random.nextInt(4) != 0;
        stacks = new Stacks(quiet);
    }

    public void run() throws InterruptedException {
        try {
            populate();
            Duration length = Duration.ofMillis(random.nextInt(5, 200));
            add("clock", () -> {
                LockSupport.parkNanos(length.toNanos());
                over = true;
            });
            if (random.nextInt(3) == 0) {
                addCloser(length);
            }
            // Sooner than any timeout, so that the stacks show who is stuck.
            awaitCrew(PATIENCE.minusSeconds(1));
            checkEnds();
        } finally {
            add("last closer", stacks::close);
            awaitCrew(PATIENCE);
            timer.shutdownNow();
        }
        if (failure.get() != null) {
            throw new AssertionError("quiet " + quiet + ", closed " + closed + ", " + stacks.pairs, failure.get());
        }
        checks.forEach(Runnable::run);
        totals.count(quiet ? "quiet rounds" : "rounds with resends");
    }

    void after(Duration delay, Runnable task) {
        var unused = timer.schedule(() -> guarded(task), delay.toNanos(), NANOSECONDS);
    }

    /** Fails the round, unless a call has only met an end of its connection that somebody asked for. */
    void excuse(Side side, Throwable thrown) {
        Throwable cause = Caller.causeOf(thrown);
        boolean ended = cause instanceof RdmaException e && e.reason() == RdmaException.Reason.DISCONNECTED;
        if (!ended || !side.mayEnd().get()) {
            fail(new AssertionError("A call failed on " + side, cause));
        }
    }

    boolean isOver() {
        return over;
    }

    void fail(Throwable e) {
        if (failure.compareAndSet(null, e)) {
            over = true;
        }
    }

    private void populate() throws InterruptedException {
        Side.Kind plain = new Side.Kind(Side.Receives.BUFFERED, 1, 16, Side.Callbacks.DEFAULT, false);
        Stacks.Pair errands = stacks.connect(plain, plain, false);
        clientErrands = new Errands(this, errands.client(), counterAt(errands.server()));
        serverErrands = new Errands(this, errands.server(), counterAt(errands.client()));
        if (!quiet) {
            addSharers(plain, errands.server());
        }
        int crowd = 1 << random.nextInt(4);
        for (int i = random.nextInt(Math.min(crowd, 4)); i >= 0; i--) {
            Stacks.Pair pair =
                    stacks.connect(Side.Kind.random(random), Side.Kind.random(random), random.nextInt(3) == 0);
            if (random.nextInt(4) == 0) {
                addSoloist(pair);
            } else {
                addDirection(pair.client(), clientErrands, pair.server(), serverErrands, crowd);
                if (random.nextBoolean()) {
                    addDirection(pair.server(), serverErrands, pair.client(), clientErrands, crowd);
                }
            }
        }
    }

    private void addDirection(Side from, Errands fromErrands, Side to, Errands toErrands, int crowd) {
        Ledger ledger = new Ledger();
        Counter counter = counterAt(to);
        int receivers = 1 + random.nextInt(Math.min(crowd, 4));
        AtomicInteger receiving = new AtomicInteger(receivers);
        for (int i = 0; i < receivers; i++) {
            Receiver receiver = receiver(to, toErrands, ledger);
            add("receiver on " + to.endpoint(), () -> {
                receiver.takeAll();
                receiving.decrementAndGet();
            });
        }
        AtomicInteger requesting = new AtomicInteger(1 + random.nextInt(crowd));
        for (int i = requesting.get(); i > 0; i--) {
            Requester requester = requester(from, fromErrands, to, ledger, counter);
            add("requester on " + from.endpoint(), () -> {
                while (!over) {
                    requester.step();
                }
                if (requesting.decrementAndGet() == 0) {
                    for (int left = receivers; left > 0; left--) {
                        requester.sendLast();
                    }
                }
            });
        }
        checks.add(() -> ledger.check(receiving.get() == 0));
    }

    /** Connections on lanes of their own share a region and a counter. */
    private void addSharers(Side.Kind kind, Side owner) throws InterruptedException {
        ProtectionDomain domain = stacks.domainOfAllClients();
        SharedRegion region = new SharedRegion(this, domain, owner, random.nextBoolean());
        Counter counter = new Counter(domain);
        checks.addAll(List.of(region::check, counter::check));
        for (int i = random.nextInt(2, 5); i > 0; i--) {
            Side sharer = stacks.connect(kind, kind, false).client();
            SplittableRandom dice = random.split();
            sharer.mayEnd().set(true);
            add("sharer on " + sharer.endpoint(), () -> region.use(sharer, counter, dice));
        }
        long delayNs = random.nextInt(50_000_000);
        add("revoker", () -> {
            LockSupport.parkNanos(delayNs);
            region.revoke();
        });
    }

    /** One thread plays both ends, so what it waits for on one device needs work on the other. */
    private void addSoloist(Stacks.Pair pair) {
        Ledger ledger = new Ledger();
        Requester requester = requester(pair.client(), clientErrands, pair.server(), ledger, counterAt(pair.server()));
        Receiver receiver = receiver(pair.server(), serverErrands, ledger);
        boolean hasBuffers = pair.server().kind().receives() != Side.Receives.POSTED;
        SplittableRandom dice = random.split();
        add("soloist on " + pair.client().endpoint(), () -> {
            while (!over) {
                if (dice.nextInt(4) == 0) {
                    requester.stepUnseen();
                } else if (hasBuffers && dice.nextInt(8) != 0) {
                    requester.send(false);
                    receiver.take(1);
                } else {
                    requester.burst(1 + dice.nextInt(Buffers.COUNT), receiver);
                }
            }
        });
        checks.add(() -> ledger.check(false));
    }

    private void addCloser(Duration length) {
        SplittableRandom dice = random.split();
        add("closer", () -> {
            LockSupport.parkNanos(dice.nextLong(length.toNanos()));
            closed = stacks.closeAny(dice);
            totals.count("closed " + closed);
        });
    }

    private Requester requester(Side from, Errands errands, Side to, Ledger ledger, Counter counter) {
        Caller caller = new Caller(this, from, errands, random.split());
        Requester requester = new Requester(++requesters, caller, to, ledger, counter);
        checks.add(requester.buffers::check);
        return requester;
    }

    private Receiver receiver(Side side, Errands errands, Ledger ledger) {
        Receiver receiver = new Receiver(new Caller(this, side, errands, random.split()), ledger, totals);
        checks.add(receiver.buffers::check);
        return receiver;
    }

    private Counter counterAt(Side side) {
        Counter counter = new Counter(side.endpoint().protectionDomain());
        checks.add(counter::check);
        return counter;
    }

    private void checkEnds() {
        for (Stacks.Pair pair : stacks.pairs) {
            boolean ended = pair.client().endpoint().isClosed()
                    || pair.server().endpoint().isClosed();
            if (ended && !pair.client().mayEnd().get()) {
                fail(new AssertionError("Nobody asked for the end of " + pair));
            }
            totals.count(ended ? "connections cut off" : "connections kept");
        }
    }

    private void add(String name, Runnable task) {
        crew.add(name, random.nextInt(3) == 0, () -> guarded(task));
    }

    private void awaitCrew(Duration limit) throws InterruptedException {
        if (!crew.run(limit) && failure.get() == null) {
            System.err.println(crew.stacks());
            fail(new AssertionError("A hang: all stacks are printed above"));
        }
    }

    private void guarded(Runnable task) {
        try {
            task.run();
        } catch (Ended e) {
            totals.count("threads cut off");
        } catch (RuntimeException | Error e) {
            fail(e);
        }
    }
}
