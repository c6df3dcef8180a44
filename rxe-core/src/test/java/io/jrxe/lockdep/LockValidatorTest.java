package io.jrxe.lockdep;

import static io.jrxe.lockdep.LockReport.Kind.ASSERTION;
import static io.jrxe.lockdep.LockReport.Kind.CYCLE;
import static io.jrxe.lockdep.LockReport.Kind.LONG_WAIT;
import static io.jrxe.lockdep.LockReport.Kind.RECURSION;
import static io.jrxe.lockdep.LockReport.Kind.UNBALANCED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jrxe.internal.Internals;
import io.jrxe.internal.lockdep.Lockdep;
import io.jrxe.internal.lockdep.PseudoLock;
import io.jrxe.internal.lockdep.TrackedLock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LockValidatorTest {
    private final LockValidator validator = LockValidator.create();
    private final Lockdep lockdep = Internals.LOCKDEP.of(validator);
    private final CheckedLock a = validator.newLock("a");
    private final CheckedLock b = validator.newLock("b");

    @AfterEach
    void nothingElseWasReported() {
        assertThat(validator.drainReports()).isEmpty();
    }

    @Test
    void locksMayBeReleasedInAnyOrder() {
        nest(a, b);
        a.lock();
        b.lock();
        a.unlock();
        b.assertHeld();
        assertThat(a.isHeldByCurrentThread()).isFalse();
        b.unlock();
    }

    @Test
    void aCycleOfClassesIsReportedOnceWithTheStackOfEachEdge() {
        CheckedLock c = validator.newLock("c");
        firstEdge();
        nest(validator.newLock("b"), c);
        nest(c, validator.newLock("a"));

        assertThat(onlyReport(CYCLE, "c", "a", "b").toString())
                .contains("c -> a -> b -> c", "b was taken while holding a", "firstEdge")
                .contains("c was taken while holding b", "a was taken while holding c");
        nest(c, a);
    }

    @Test
    void checkingGoesOnAfterAReport() {
        CheckedLock c = validator.newLock("c");
        CheckedLock d = validator.newLock("d");
        nest(a, b);
        nest(b, a);
        nest(c, d);
        nest(d, c);
        assertThat(validator.drainReports())
                .extracting(LockReport::lockClasses)
                .containsExactly(List.of("b", "a"), List.of("d", "c"));
    }

    @Test
    void aTryLockAddsNoEdgeIntoItselfButCountsAsHeld() {
        nest(a, b);
        b.lock();
        assertThat(a.tryLock()).isTrue();
        a.unlock();
        b.unlock();
        assertThat(validator.drainReports()).isEmpty();

        assertThat(b.tryLock()).isTrue();
        nest(a);
        b.unlock();
        onlyReport(CYCLE, "b", "a");
    }

    @Test
    void aClassTakenTwiceIsRecursionUnlessNested() {
        nest(a, validator.newLock("a"));
        onlyReport(RECURSION, "a");

        TrackedLock inner = lockdep.newLock("a");
        a.lock();
        inner.lockNested();
        inner.unlock();
        a.unlock();
    }

    @Test
    void anInstanceTakenTwiceIsAlwaysRecursion() {
        TrackedLock lock = lockdep.newLock("a");
        lock.lock();
        lock.lockNested();
        lock.unlock();
        onlyReport(RECURSION, "a/1");

        assertThat(lock.tryLock()).isTrue();
        lock.unlock();
        lock.unlock();
        onlyReport(RECURSION, "a");
    }

    @Test
    void unlockingAnotherInstanceOfTheClassIsUnbalanced() {
        a.lock();
        assertThatThrownBy(validator.newLock("a")::unlock).isInstanceOf(IllegalMonitorStateException.class);
        a.unlock();
        onlyReport(UNBALANCED, "a");
    }

    @Test
    void aCallbackMustEndHoldingWhatItBeganWith() {
        a.lock();
        assertThat(lockdep.callBalanced("callback", b::tryLock)).isTrue();
        b.unlock();
        a.unlock();
        assertThat(onlyReport(UNBALANCED, "b").summary())
                .isEqualTo("callback began holding [a] and ended holding [a, b]");
    }

    @Test
    void anIsolatedTaskDoesNotInheritTheThreadsLocks() {
        a.lock();
        lockdep.runIsolated("task", () -> nest(b));
        a.unlock();
        nest(b, a);
    }

    @Test
    void assertionsReportWhatIsMissingOrInTheWay() {
        a.assertHeld();
        onlyReport(ASSERTION, "a");

        a.lock();
        lockdep.assertNoneHeld("b", "teardown");
        lockdep.assertNoneHeld("a", "teardown");
        a.unlock();
        assertThat(onlyReport(ASSERTION, "a").summary()).isEqualTo("a is held during teardown");
    }

    @Test
    void readsCountInTheOrder() {
        CheckedReadWriteLock config = validator.newReadWriteLock("config");
        config.lockRead();
        nest(a);
        config.unlockRead();
        a.lock();
        config.lockRead();
        config.unlockRead();
        a.unlock();
        onlyReport(CYCLE, "a", "config");
    }

    @Test
    void aReadWriteLockIsReleasedInTheModeItWasTakenIn() {
        CheckedReadWriteLock config = validator.newReadWriteLock("config");
        config.lockWrite();
        assertThatThrownBy(config::unlockRead).isInstanceOf(IllegalMonitorStateException.class);
        config.unlockWrite();
        onlyReport(UNBALANCED, "config");
    }

    @Test
    void oneAcquisitionAgainstTheKnownOrderIsEnough() {
        lockdep.declareOrder("a", "middle", "b");
        nest(b, a);
        assertThat(onlyReport(CYCLE, "b", "a", "middle").toString()).contains("documented order");
    }

    @Test
    void aWaitIsOrderedEvenWhenThereIsNothingToWaitFor() {
        PseudoLock references = lockdep.newPseudoLock("references");
        references.enter();
        nest(a);
        references.exit();
        a.lock();
        references.await(timeoutNs -> true);
        a.unlock();
        onlyReport(CYCLE, "a", "references");
    }

    @Test
    void onlyAnUnusedLockChangesClassAndReportsCarryItsAdvice() {
        TrackedLock lock = lockdep.newLock("connection");
        assertThat(lock.tryReclassify("listener")).isTrue();
        lock.advise("Listen before you bind.");
        lockdep.declareOrder("listener", "a");
        a.lock();
        lock.lock();
        lock.unlock();
        a.unlock();

        assertThat(onlyReport(CYCLE, "a", "listener").toString()).contains("Listen before you bind.");
        assertThat(lock.tryReclassify("other")).isFalse();
        assertThat(lock.lockClass()).isEqualTo("listener");
    }

    @Test
    void theWatchdogNamesOwnerAndWaiterAndTheWaitGoesOn() throws Exception {
        LockValidator impatient = LockValidator.create(Duration.ofMillis(1));
        CheckedLock lock = impatient.newLock("slow");
        FutureTask<Boolean> keptInterrupt = new FutureTask<>(() -> {
            Thread.currentThread().interrupt();
            nest(lock);
            return Thread.interrupted();
        });
        lock.lock();
        new Thread(keptInterrupt, "waiter").start();
        List<LockReport> reports = List.of();
        while (reports.isEmpty()) {
            reports = impatient.drainReports();
        }
        lock.unlock();

        assertThat(keptInterrupt.get()).isTrue();
        assertThat(reports.get(0).kind()).isEqualTo(LONG_WAIT);
        assertThat(reports.get(0).toString())
                .contains("held by \"" + Thread.currentThread().getName(), "Waiting: \"waiter\"")
                .contains("theWatchdogNamesOwnerAndWaiter");
    }

    @Test
    void aDisabledValidatorLocksAndReportsNothing() {
        LockValidator off = LockValidator.disabled();
        CheckedLock x = off.newLock("x");
        CheckedLock y = off.newLock("y");
        nest(x, y);
        nest(y, x);
        x.assertHeld();
        assertThat(off.isEnabled()).isFalse();
        assertThat(off.drainReports()).isEmpty();
    }

    private void firstEdge() {
        nest(a, b);
    }

    private static void nest(CheckedLock... locks) {
        List.of(locks).forEach(CheckedLock::lock);
        List.of(locks).forEach(CheckedLock::unlock);
    }

    private LockReport onlyReport(LockReport.Kind kind, String... lockClasses) {
        List<LockReport> reports = validator.drainReports();
        assertThat(reports).extracting(LockReport::kind).containsExactly(kind);
        assertThat(reports.get(0).lockClasses()).containsExactly(lockClasses);
        return reports.get(0);
    }
}
