package io.jrxe.tools.common;

import java.time.Duration;

/** How long the commands wait for a peer, and what they say when they give up. */
public final class Timeouts {
    /** For a peer that has not shown yet that it is there. */
    public static final Duration FIRST_ANSWER = Duration.ofSeconds(10);

    /** For a peer that has answered before. */
    public static final Duration SILENCE = Duration.ofSeconds(60);

    /** For a peer to finish after we have. */
    public static final Duration CLOSE = Duration.ofSeconds(2);

    /** How long a sleeping wait goes without looking whether the peer has left. */
    public static final Duration GLANCE = Duration.ofMillis(20);

    private Timeouts() {}

    public static Failure silence(Peer peer, Duration waited) {
        return new Failure(peer.name() + " has been silent for " + waited.toSeconds() + " s");
    }

    public static Failure departure(Peer peer) {
        return new Failure(peer.name() + " left before the end; see its output, and give both ends the same options");
    }

    public static void checkInterrupt() throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
    }
}
