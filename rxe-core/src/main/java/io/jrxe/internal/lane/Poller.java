package io.jrxe.internal.lane;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.runtime.Waitable;
import io.jrxe.internal.transport.Engine;
import io.jrxe.internal.transport.io.Flush;
import org.jspecify.annotations.Nullable;

/** The one loop that receives, for callers, event loops and the background thread alike. */
final class Poller {
    // These bound how long others wait for the lock, and an event loop's other channels for their turn.
    private static final int DATAGRAMS_PER_POLL = 16;
    private static final int BUSY_POLLS_PER_RUN = 64;
    /** After this much, the next burst may come sooner than a thread could sleep and wake. Row: {@code endpoint fetch-1m}. */
    private static final int BULK_BYTES = 4096;

    private final Lane lane;
    private final SpinPolicy spins = new SpinPolicy();
    private long polledNs;
    private long heardNs;

    Poller(Lane lane) {
        this.lane = lane;
    }

    long polledNs() {
        return polledNs;
    }

    /** When a datagram last arrived. */
    long heardNs() {
        return heardNs;
    }

    /**
     * Receives what has arrived, runs the timers and sends. Returns whether anything arrived.
     *
     * @param awaited what this thread waits for, or null if it only serves others
     */
    @DontInline
    boolean poll(long nowNs, @Nullable Waitable awaited) {
        Engine engine = lane.engine;
        int version = versionOf(awaited);
        boolean hadSenders = engine.hasSenders();
        int datagrams = 0;
        polledNs = nowNs;
        while (engine.receive(nowNs)) {
            heardNs = nowNs;
            boolean servedAll = versionOf(awaited) != version && !lane.waiters.hasFollowers();
            boolean mustSend =
                    engine.acksAreUrgent() || engine.hasSenders() != hadSenders || lane.batching.holdsPosts();
            if (++datagrams == DATAGRAMS_PER_POLL || servedAll || mustSend) {
                break;
            }
        }
        lane.batching.flush(whatLeaves(versionOf(awaited) != version, nowNs), nowNs);
        engine.finishCompletions();
        return datagrams > 0;
    }

    /**
     * Polls while there is work, and then spins if that may pay. Returns false if the thread may sleep now, and true if its
     * wait has ended, it has woken a caller that will take over, or it must let others have the lock.
     *
     * @param awaited null for a thread that only serves others, and so has no deadline
     */
    @DontInline
    boolean run(@Nullable Waitable awaited, Role role, long deadlineNs) {
        Engine engine = lane.engine;
        int version = versionOf(awaited);
        boolean maySpin = role == Role.SPINNING_LEADER;
        try {
            for (int busyPolls = 0; busyPolls < BUSY_POLLS_PER_RUN && !lane.isClosed(); ) {
                long nowNs = lane.clock.nanoTime();
                if (role != Role.SERVER) {
                    lane.lease.renewForCallers(nowNs, false);
                    lane.lease.onPoll(false);
                }
                long bytesBefore = engine.bytesMoved();
                boolean heard = poll(nowNs, awaited);
                boolean bulk = engine.bytesMoved() - bytesBefore >= BULK_BYTES;
                boolean busy = bulk || engine.hasSenders() || (heard && awaited != null);
                if (busy) {
                    busyPolls++;
                    maySpin = role == Role.SERVER ? bulk && lane.waiters.canSleep() : role == Role.SPINNING_LEADER;
                } else if (maySpin && !lane.waiters.areWaking()) {
                    maySpin = false;
                    spins.begin(nowNs);
                }
                boolean goesOn = spins.goesOn(busy, nowNs) || busy;
                boolean waitEnds = awaited != null
                        && (awaited.version() != version
                                || nowNs - deadlineNs >= 0
                                || Thread.currentThread().isInterrupted());
                if (waitEnds || lane.waiters.haveSuccessor() || lane.lock.hasTasks()) {
                    return true;
                } else if (!goesOn || lane.lock.isWanted()) {
                    return goesOn;
                }
            }
            return true;
        } finally {
            spins.end();
        }
    }

    /** Packets wait only for a thread that is about to post: a prompt caller that has its result, or an event loop. */
    private Flush whatLeaves(boolean hasResult, long nowNs) {
        Waiters waiters = lane.waiters;
        if ((hasResult || waiters.areWaking()) && lane.promptness.isPrompt() && !waiters.hasSleeper()) {
            boolean gathers = waiters.areWaking()
                    ? lane.batching.wantsCallers(waiters.count(), nowNs)
                    : lane.batching.wantsPosts(nowNs);
            return gathers ? Flush.STAGED : Flush.POSTS;
        }
        return lane.batching.expectsTurn(nowNs) ? Flush.POSTS : Flush.ALL;
    }

    private static int versionOf(@Nullable Waitable awaited) {
        return awaited == null ? 0 : awaited.version();
    }

    /** Why a thread polls. */
    enum Role {
        /** It is no caller, or a caller of a lane that another thread drives. It spins only amid bulk traffic. */
        SERVER,
        /** A blocked caller that holds the lease. */
        LEADER,
        SPINNING_LEADER
    }
}
