package io.jrxe.internal.cma;

import io.jrxe.internal.runtime.WorkItem;
import io.jrxe.internal.runtime.WorkQueue;

/**
 * Work for one id. Every queued run holds a reference, which is taken here and nowhere else, and released after the
 * run's last unlock. Call it under the state lock, before the owner's reference is gone.
 */
final class IdWork {
    private final CmIdPrivate id;
    private final WorkItem work;

    IdWork(CmIdPrivate id, WorkQueue queue, String kind, Tracer.Point start, Runnable task) {
        this.id = id;
        this.work = queue.newWork(kind, () -> run(start, task));
    }

    void enqueueAfter(long delayNs) {
        id.cma.lock.assertHeld();
        id.refCount.acquire();
        if (!work.enqueueAfter(delayNs)) {
            id.refCount.release();
        }
    }

    /** Withdraws a run that has not begun, so that nobody need wait for a free worker. */
    void cancel() {
        if (work.cancel()) {
            id.refCount.release();
        }
    }

    private void run(Tracer.Point start, Runnable task) {
        try {
            id.cma.tracer.reached(start, id);
            id.refCount.requireLive();
            task.run();
        } finally {
            id.refCount.release();
        }
    }
}
