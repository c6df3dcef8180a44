package io.jrxe.internal.cma;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Knows which threads are inside a callback, and keeps what they must put off until they hold no handler lock. */
final class CallbackScope {
    @SuppressWarnings("ThreadLocalUsage") // Each manager has its own handler locks.
    private final ThreadLocal<@Nullable List<Runnable>> deferred = new ThreadLocal<>();

    /** Runs a delivery, which takes and releases handler locks, and then what it deferred. */
    void run(Runnable delivery) {
        // A simulation can run one delivery on top of another that waits.
        List<Runnable> outer = deferred.get();
        List<Runnable> actions = new ArrayList<>();
        deferred.set(actions);
        try {
            delivery.run();
        } finally {
            deferred.set(outer);
            actions.forEach(Runnable::run);
        }
    }

    boolean isInside() {
        return deferred.get() != null;
    }

    /** Runs the action now, unless this thread is inside a callback. */
    void whenUnlocked(Runnable action) {
        List<Runnable> actions = deferred.get();
        if (actions == null) {
            action.run();
        } else {
            actions.add(action);
        }
    }
}
