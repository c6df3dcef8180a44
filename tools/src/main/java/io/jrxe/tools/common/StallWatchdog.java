package io.jrxe.tools.common;

import io.jrxe.verbs.Counter;
import io.jrxe.verbs.Device;
import java.time.Duration;

/**
 * Ends a wait that has no deadline of its own: when the user interrupts it, or when packets have stopped coming. A slow
 * transfer is never cut short.
 */
public final class StallWatchdog {
    private static final long LISTEN_NS = 100_000;
    private static final long LOOK_NS = Duration.ofMillis(2).toNanos();
    // A peer may hang up while its last packets are on their way.
    private static final long AFTER_DEPARTURE_NS = Duration.ofSeconds(1).toNanos();
    private static final long SILENCE_NS = Timeouts.SILENCE.toNanos();

    private final Device device;
    private final Peer peer;
    private long lookedNs = System.nanoTime();
    private long listenedNs = lookedNs;
    private long heardNs = lookedNs;
    private long packets;
    private boolean expectsPackets = true;

    public StallWatchdog(Device device, Peer peer) {
        this.device = device;
        this.peer = peer;
    }

    /** For an end that only sends, on a service without ACKs. */
    public void expectNoPackets() {
        expectsPackets = false;
    }

    public void checkPeer() {
        if (peer.hasLeft()) {
            throw Timeouts.departure(peer);
        }
    }

    /**
     * To be called whenever a poll has found nothing. Allocates nothing.
     *
     * @return true every few milliseconds, for checks that are too dear to make on every poll
     */
    @SuppressWarnings("ThreadPriorityCheck")
    public boolean idle() throws InterruptedException {
        long nowNs = System.nanoTime();
        if (nowNs - listenedNs < LISTEN_NS) {
            return false;
        }
        listenedNs = nowNs;
        long received = device.counter(Counter.RCVD_PKTS);
        if (received == packets) {
            // A peer on the same processor cannot answer while we spin.
            Thread.yield();
        } else {
            packets = received;
            heardNs = nowNs;
        }
        if (nowNs - lookedNs < LOOK_NS) {
            return false;
        }
        lookedNs = nowNs;
        Timeouts.checkInterrupt();
        if (nowNs - heardNs > AFTER_DEPARTURE_NS) {
            checkPeer();
        }
        if (expectsPackets && nowNs - heardNs > SILENCE_NS) {
            throw Timeouts.silence(peer, Timeouts.SILENCE);
        }
        return true;
    }
}
