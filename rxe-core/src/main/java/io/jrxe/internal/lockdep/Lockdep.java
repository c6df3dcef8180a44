package io.jrxe.internal.lockdep;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.jrxe.internal.lockdep.OrderGraph.Edge;
import io.jrxe.lockdep.LockReport.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** The inside of a {@code LockValidator}: what each thread holds, and the rules. Thread safe. */
public final class Lockdep {

    public final boolean enabled;
    private final Findings findings = new Findings();
    private final OrderGraph order = new OrderGraph();
    final Watchdog watchdog;

    @SuppressWarnings("ThreadLocalUsage") // Validators must not see each other's locks.
    private final ThreadLocal<List<Hold>> holds = ThreadLocal.withInitial(ArrayList::new);

    private Lockdep(boolean enabled, Duration patience) {
        this.enabled = enabled;
        this.watchdog = new Watchdog(findings, patience, enabled);
    }

    public static Lockdep enabled(Duration patience) {
        return new Lockdep(true, patience);
    }

    public static Lockdep disabled() {
        return new Lockdep(false, Duration.ofDays(1));
    }

    /** The name that {@link TrackedLock#lockNested} has in the order and in reports. */
    public static String nested(String lockClass) {
        return lockClass + "/1";
    }

    public TrackedLock newLock(String lockClass) {
        return new TrackedLock(this, requireNonNull(lockClass, "lockClass"), false);
    }

    /** A lock whose {@code lock} queues behind those who wait, and whose {@code tryLock} does not. */
    public TrackedLock newFairLock(String lockClass) {
        return new TrackedLock(this, lockClass, true);
    }

    public PseudoLock newPseudoLock(String lockClass) {
        return new PseudoLock(this, requireNonNull(lockClass, "lockClass"));
    }

    /** Enters a known order, outermost first, so that one acquisition against it is enough for a report. */
    public void declareOrder(String... lockClasses) {
        for (int i = 1; enabled && i < lockClasses.length; i++) {
            String from = lockClasses[i - 1];
            String to = lockClasses[i];
            addEdge(new Edge(from, to, from + " comes before " + to + " in the documented order\n"));
        }
    }

    /** Makes a report if this thread holds a lock of the class, nested or not. {@code action} is what it is about to do. */
    public void assertNoneHeld(String lockClass, String action) {
        if (enabled && holds.get().stream().anyMatch(hold -> hold.lockClass().equals(lockClass))) {
            findings.addHere(Kind.ASSERTION, List.of(lockClass), lockClass + " is held during " + action, "");
        }
    }

    /** Calls foreign code, which must end holding what it began with. */
    public <T> T callBalanced(String what, Supplier<T> callback) {
        if (!enabled) {
            return callback.get();
        }
        List<Hold> before = List.copyOf(holds.get());
        try {
            return callback.get();
        } finally {
            checkBalance(what, before);
        }
    }

    /**
     * Runs a task as if on a thread of its own: it begins with no lock and must end with none. A simulation runs tasks
     * on top of a thread that waits, and that thread's locks are not the task's.
     */
    public void runIsolated(String what, Runnable task) {
        if (!enabled) {
            task.run();
            return;
        }
        List<Hold> outer = holds.get();
        holds.set(new ArrayList<>());
        try {
            task.run();
        } finally {
            checkBalance(what, List.of());
            holds.set(outer);
        }
    }

    public List<Finding> drainFindings() {
        return findings.drain();
    }

    public void stopWatchdog() {
        watchdog.stop();
    }

    /** Checks an acquisition that may block, before it does. */
    void mayWaitFor(Hold wanted) {
        List<Hold> held = holds.get();
        for (int i = 0; i < held.size(); i++) {
            Hold outer = held.get(i);
            String from = outer.node();
            String to = wanted.node();
            if (outer.isOf(wanted.lock()) || from.equals(to)) {
                reportRecursion(wanted, outer.advice());
            } else if (!order.contains(from, to)) {
                String origin = Finding.stackOf(to + " was taken while holding " + from, Thread.currentThread());
                addEdge(new Edge(from, to, outer.advice() + wanted.advice() + origin));
            }
        }
    }

    void reportRecursion(Hold wanted, String outerAdvice) {
        String summary = wanted.node() + " is wanted by a thread that already holds it";
        findings.addHere(Kind.RECURSION, List.of(wanted.node()), summary, outerAdvice + wanted.advice());
    }

    void acquired(Hold hold) {
        holds.get().add(hold);
    }

    void released(Object lock, String lockClass) {
        List<Hold> held = holds.get();
        for (int i = held.size() - 1; i >= 0; i--) {
            if (held.get(i).isOf(lock)) {
                held.remove(i);
                return;
            }
        }
        reportNotReleasable(lockClass);
    }

    void reportNotReleasable(String lockClass) {
        String summary = "A thread released an instance of " + lockClass + " that it did not hold";
        findings.addHere(Kind.UNBALANCED, List.of(lockClass), summary, "It holds " + nodes(holds.get()) + "\n");
    }

    void reportNotHeld(String lockClass) {
        findings.addHere(Kind.ASSERTION, List.of(lockClass), lockClass + " is not held where it must be", "");
    }

    private void addEdge(Edge edge) {
        List<Edge> cycle = order.add(edge);
        if (!cycle.isEmpty()) {
            List<String> classes = cycle.stream().map(Edge::from).toList();
            findings.add(
                    Kind.CYCLE,
                    classes,
                    "Possible deadlock: " + String.join(" -> ", classes) + " -> " + edge.from(),
                    () -> cycle.stream().map(Edge::origin).collect(joining()));
        }
    }

    private void checkBalance(String what, List<Hold> before) {
        List<Hold> after = holds.get();
        if (after.size() != before.size() || !after.containsAll(before)) {
            List<Hold> changed = new ArrayList<>(after);
            changed.addAll(before);
            changed.removeIf(hold -> before.contains(hold) && after.contains(hold));
            String summary = what + " began holding " + nodes(before) + " and ended holding " + nodes(after);
            findings.addHere(Kind.UNBALANCED, nodes(changed), summary, "");
        }
    }

    private static List<String> nodes(List<Hold> held) {
        return held.stream().map(Hold::node).toList();
    }
}
