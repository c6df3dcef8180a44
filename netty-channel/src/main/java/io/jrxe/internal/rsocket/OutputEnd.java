package io.jrxe.internal.rsocket;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** How the outbound half of a stream ends, and who waits for the peer to have all of it. */
final class OutputEnd {
    private final SendWindow output;
    private final Executor afterUnlock;
    private final List<Delivery> waiters = new ArrayList<>(0);

    private EndMessage wanted = EndMessage.NONE;
    private EndMessage posted = EndMessage.NONE;
    private boolean cut;
    private boolean knownToPeer;

    OutputEnd(SendWindow output, Executor afterUnlock) {
        this.output = output;
        this.afterUnlock = afterUnlock;
    }

    void shutdown() {
        wanted = isClosed() ? wanted : EndMessage.SHUTDOWN;
    }

    void close() {
        wanted = EndMessage.DISCONNECT;
    }

    /** Bytes are missing from here on, so the peer must hear of no clean end. */
    void cut() {
        cut = true;
    }

    boolean isClosed() {
        return wanted == EndMessage.DISCONNECT;
    }

    boolean isCut() {
        return cut;
    }

    boolean isDue() {
        return wanted.compareTo(posted) > 0 && output.unposted() == 0 && !cut;
    }

    /** Returns the immediate to post. The second of two half-closes is a DISCONNECT. */
    int post(boolean inputEnded) {
        posted = inputEnded ? EndMessage.DISCONNECT : wanted;
        return hasPostedDisconnect() ? Immediate.DISCONNECT : Immediate.SHUTDOWN;
    }

    boolean isPosted() {
        return posted != EndMessage.NONE;
    }

    boolean hasPostedDisconnect() {
        return posted == EndMessage.DISCONNECT;
    }

    /** The peer has acknowledged the end, or has closed and so needs none. */
    void onKnownToPeer() {
        knownToPeer = true;
    }

    /** {@link #settle} must follow. */
    CompletableFuture<Boolean> addWaiter(boolean canStillEnd) {
        Delivery waiter =
                new Delivery(output.written(), wanted != EndMessage.NONE && canStillEnd, new CompletableFuture<>());
        waiters.add(waiter);
        return waiter.delivered;
    }

    boolean hasWaiters() {
        return !waiters.isEmpty();
    }

    /** Tells the waiters whose bytes have arrived, oldest first, and with {@code givingUp} the others too. */
    void settle(boolean givingUp) {
        if (waiters.isEmpty()) {
            return;
        }
        for (Iterator<Delivery> each = waiters.iterator(); each.hasNext(); ) {
            Delivery waiter = each.next();
            boolean delivered = output.acknowledged() >= waiter.position && (knownToPeer || !waiter.needsEnd);
            if (delivered || givingUp) {
                each.remove();
                afterUnlock.execute(() -> waiter.delivered.complete(delivered));
            }
        }
    }

    private enum EndMessage {
        NONE,
        SHUTDOWN,
        DISCONNECT
    }

    private record Delivery(long position, boolean needsEnd, CompletableFuture<Boolean> delivered) {}
}
