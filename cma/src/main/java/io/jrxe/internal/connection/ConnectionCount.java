package io.jrxe.internal.connection;

import io.jrxe.cma.CmCounter;
import io.jrxe.internal.cma.CmaContext;
import org.jspecify.annotations.Nullable;

/** Enters one connection in its manager's counters, and logs it if it is lost. Thread safe. */
final class ConnectionCount {
    private final CmaContext cma;

    // The first cause counts. Guarded by the monitor, which is a leaf.
    private @Nullable CmCounter loss;
    private String cause = "";

    // Guarded by the state lock.
    private boolean wasUp;
    private boolean hasEnded;

    ConnectionCount(CmaContext cma) {
        this.cma = cma;
    }

    void onUp() {
        cma.lock.run(() -> {
            if (!hasEnded) {
                wasUp = true;
                cma.count(CmCounter.CONNECTED, 1);
                cma.count(CmCounter.OPEN_CONNECTIONS, 1);
            }
        });
    }

    synchronized void onLoss(CmCounter kind, String why) {
        if (loss == null) {
            loss = kind;
            cause = why;
        }
    }

    /** Comes once. */
    void onEnd(Object connection) {
        CmCounter kind;
        String why;
        synchronized (this) {
            kind = loss;
            why = cause;
        }
        cma.lock.run(() -> {
            hasEnded = true;
            if (wasUp) {
                cma.count(CmCounter.OPEN_CONNECTIONS, -1);
            }
            if (wasUp && kind != null) {
                cma.count(kind, 1);
                cma.stack.warn(connection + " was lost: " + why, null);
            }
        });
    }
}
