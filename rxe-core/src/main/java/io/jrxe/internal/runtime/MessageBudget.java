package io.jrxe.internal.runtime;

import java.net.InetAddress;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;

/**
 * The heap for the unread and half-received messages of a stack's endpoints. Its monitor is a leaf.
 *
 * <p>Messages grow in a shared part, which half-received ones may fill. So there are also a few reservations, each for
 * a whole message of any length. They go in turn to endpoints whose readers wait, and so come back soon. A host can get all of
 * neither part.
 */
public final class MessageBudget {
    public static final int MAX_MESSAGE_BYTES = 16 << 20;

    private final long sharedBytes;
    private final int reservations;
    private final Map<InetAddress, HostShare> hosts = new HashMap<>();
    private final Set<Claim> waiting = new LinkedHashSet<>();
    private long sharedLeft;

    private int reservationsLeft;
    private volatile boolean overdrawn;

    /** Half of it is for reservations, but there are two at least. */
    public MessageBudget(long bytes) {
        sharedBytes = bytes / 2;
        reservations = (int) Math.max(2, bytes / 2 / MAX_MESSAGE_BYTES);
        sharedLeft = sharedBytes;
        reservationsLeft = reservations;
    }

    public long total() {
        return sharedBytes + (long) reservations * MAX_MESSAGE_BYTES;
    }

    public synchronized long used() {
        return total() - sharedLeft - (long) reservationsLeft * MAX_MESSAGE_BYTES;
    }

    /**
     * For one endpoint.
     *
     * @param defer runs a task once the claim's user holds no lock
     * @param onReserved runs when the claim has got the reservation that it waited for
     */
    public Claim open(InetAddress peer, Executor defer, Runnable onReserved) {
        return new Claim(peer, defer, onReserved);
    }

    /** What the claims of one host hold. It is kept while that is something. */
    private static final class HostShare {
        long bytes;
        int reservations;
    }

    /** What one endpoint holds. One thread at a time uses it. */
    public final class Claim {
        private final InetAddress peer;
        private final Executor defer;
        private final Runnable onReserved;
        private long bytes;
        private boolean hasAsked;
        private volatile boolean reserved;

        private Claim(InetAddress peer, Executor defer, Runnable onReserved) {
            this.peer = peer;
            this.defer = defer;
            this.onReserved = onReserved;
        }

        public long bytes() {
            return reserved ? MAX_MESSAGE_BYTES : bytes;
        }

        public boolean isReserved() {
            return reserved;
        }

        /** Takes all of it from the shared part, or nothing. A host stops at twice what is left for the others. */
        public boolean tryTake(long more) {
            synchronized (MessageBudget.this) {
                HostShare host = hosts.get(peer);
                boolean fits = (host == null ? 0 : host.bytes) + more <= 2 * (sharedLeft - more);
                if (fits) {
                    change(more, 0);
                }
                return fits;
            }
        }

        /** Takes it whatever is left, for bytes that must not be lost. */
        public void take(long more) {
            synchronized (MessageBudget.this) {
                change(more, 0);
            }
        }

        /** While it is, nothing should be begun that may end in a {@link #take}. */
        public boolean isOverdrawn() {
            return overdrawn;
        }

        /** Passes its reservation on, and holds this much instead, if that overdraws the shared part by one message at most. */
        public void tradeReservation(long held) {
            synchronized (MessageBudget.this) {
                if (sharedLeft + bytes - held >= -MAX_MESSAGE_BYTES) {
                    change(held - bytes, 0);
                    keep(held);
                }
            }
        }

        /** Gets a reservation now or later. */
        public void askForReservation() {
            if (!hasAsked) {
                synchronized (MessageBudget.this) {
                    if (mayReserve()) {
                        reserve();
                    } else {
                        waiting.add(this);
                    }
                    hasAsked = true;
                }
            }
        }

        /** A reservation that has been granted stays. */
        public void stopAsking() {
            if (hasAsked) {
                synchronized (MessageBudget.this) {
                    waiting.remove(this);
                    hasAsked = false;
                }
            }
        }

        /** Gives back any reservation, and the bytes above these. */
        public void keep(long most) {
            stopAsking();
            if (reserved || bytes > most) {
                synchronized (MessageBudget.this) {
                    change(Math.min(0, most - bytes), reserved ? -1 : 0);
                    if (reserved) {
                        reserved = false;
                        passOn();
                    }
                }
            }
        }

        /** The last one is for a host that has none. */
        private boolean mayReserve() {
            HostShare host = hosts.get(peer);
            return reservationsLeft > (host == null || host.reservations == 0 ? 0 : 1);
        }

        private void reserve() {
            change(0, 1);
            reserved = true;
        }

        private void passOn() {
            for (Iterator<Claim> line = waiting.iterator(); reservationsLeft > 0 && line.hasNext(); ) {
                Claim next = line.next();
                if (next.mayReserve()) {
                    next.reserve();
                    line.remove();
                    defer.execute(next.onReserved);
                }
            }
        }

        private void change(long moreBytes, int moreReservations) {
            HostShare host = hosts.computeIfAbsent(peer, absent -> new HostShare());
            host.bytes += moreBytes;
            host.reservations += moreReservations;
            sharedLeft -= moreBytes;
            overdrawn = sharedLeft < 0;
            reservationsLeft -= moreReservations;
            if (moreBytes != 0) { // another endpoint's thread grants reservations
                bytes += moreBytes;
            }
            if (host.bytes == 0 && host.reservations == 0) {
                hosts.remove(peer);
            }
        }
    }
}
