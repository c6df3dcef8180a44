package io.jrxe.internal.lockdep;

import io.jrxe.lockdep.LockReport.Kind;
import java.lang.System.Logger.Level;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** The reports that nobody has drained yet, without repeats and within a bound. */
final class Findings {
    private static final int MAX_FINDINGS = 1000;

    private final Map<String, Finding> bySummary = new LinkedHashMap<>();

    /** Reports a fault whose evidence is the calling thread's stack. */
    void addHere(Kind kind, List<String> lockClasses, String summary, String advice) {
        add(kind, lockClasses, summary, () -> advice + Finding.stackOf("Here", Thread.currentThread()));
    }

    void add(Kind kind, List<String> lockClasses, String summary, Supplier<String> evidence) {
        Finding finding;
        synchronized (this) {
            if (bySummary.size() == MAX_FINDINGS || bySummary.containsKey(summary)) {
                return;
            }
            finding = new Finding(kind, List.copyOf(lockClasses), summary, evidence.get());
            bySummary.put(summary, finding);
        }
        System.getLogger("io.jrxe.lockdep").log(Level.WARNING, finding);
    }

    synchronized List<Finding> drain() {
        List<Finding> drained = List.copyOf(bySummary.values());
        bySummary.clear();
        return drained;
    }
}
