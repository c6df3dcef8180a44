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
    private final List<Waiter> waiters = new ArrayList<>(0);

    private Message wanted = Message.NONE;
    private Message posted = Message.NONE;
    private boolean cut;
    private boolean knownToPeer;

    OutputEnd(SendWindow output, Executor afterUnlock) {
        this.output = output;
        this.afterUnlock = afterUnlock;
    }

    void shutdown() {
        wanted = isClosed() ? wanted : Message.SHUTDOWN;
    }

    void close() {
        wanted = Message.DISCONNECT;
    }

    /** Bytes are missing from here on, so the peer must hear of no clean end. */
    void cut() {
        cut = true;
    }

    boolean isClosed() {
        return wanted == Message.DISCONNECT;
    }

    boolean isCut() {
        return cut;
    }

    boolean isDue() {
        return wanted.compareTo(posted) > 0 && output.unposted() == 0 && !cut;
    }

    /** Returns the immediate to post. The second of two half-closes is a DISCONNECT. */
    int post(boolean inputEnded) {
        posted = inputEnded ? Message.DISCONNECT : wanted;
        return hasPostedDisconnect() ? Immediate.DISCONNECT : Immediate.SHUTDOWN;
    }

    boolean isPosted() {
        return posted != Message.NONE;
    }

    boolean hasPostedDisconnect() {
        return posted == Message.DISCONNECT;
    }

    /** The peer has acknowledged the end, or has closed and so needs none. */
    void onKnownToPeer() {
        knownToPeer = true;
    }

    /** {@link #settle} must follow. */
    CompletableFuture<Boolean> addWaiter(boolean canStillEnd) {
        Waiter waiter = new Waiter(output.written(), wanted != Message.NONE && canStillEnd, new CompletableFuture<>());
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
        for (Iterator<Waiter> each = waiters.iterator(); each.hasNext(); ) {
            Waiter waiter = each.next();
            boolean delivered = output.acknowledged() >= waiter.position && (knownToPeer || !waiter.needsEnd);
            if (delivered || givingUp) {
                each.remove();
                afterUnlock.execute(() -> waiter.delivered.complete(delivered));
            }
        }
    }

    private enum Message {
        NONE,
        SHUTDOWN,
        DISCONNECT
    }

    private record Waiter(long position, boolean needsEnd, CompletableFuture<Boolean> delivered) {}
}
