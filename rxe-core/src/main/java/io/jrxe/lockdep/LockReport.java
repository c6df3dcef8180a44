package io.jrxe.lockdep;

import io.jrxe.internal.lockdep.Finding;
import java.util.List;

/** One fault that a {@link LockValidator} found (Linux: a lockdep splat). Immutable. */
public final class LockReport {
    /** What went wrong. */
    public enum Kind {
        /** Lock classes were taken in orders that form a cycle. */
        CYCLE,
        /** A thread took, or waited for, a lock class that it already held. */
        RECURSION,
        /** A thread released a lock that it did not hold, or a callback ended with other locks than it began with. */
        UNBALANCED,
        /** A lock was not held where it must be, or held where it must not be. */
        ASSERTION,
        /** The watchdog saw a wait outlast its patience. */
        LONG_WAIT
    }

    private final Finding finding;

    LockReport(Finding finding) {
        this.finding = finding;
    }

    /** What went wrong. */
    public Kind kind() {
        return finding.kind();
    }

    /** The lock classes involved. In a cycle, each was held while the next was taken, and the last before the first. */
    public List<String> lockClasses() {
        return finding.lockClasses();
    }

    /** The fault in one line. */
    public String summary() {
        return finding.summary();
    }

    /** The whole report: the summary, a remedy if one is known, and the stack of each thread or edge involved. */
    @Override
    public String toString() {
        return finding.toString();
    }
}
