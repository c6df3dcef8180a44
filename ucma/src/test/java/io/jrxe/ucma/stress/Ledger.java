package io.jrxe.ucma.stress;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The messages of one direction of a connection, by stamp: what their senders were told, and which arrived. */
final class Ledger {
    private final Map<Integer, Fate> sent = new ConcurrentHashMap<>();
    private final Set<Integer> received = ConcurrentHashMap.newKeySet();
    private final Map<Integer, Integer> newestOfSender = new ConcurrentHashMap<>();

    void sent(int stamp, Fate fate) {
        sent.put(stamp, fate);
    }

    void received(int stamp) {
        require(sent.containsKey(stamp), stamp, "was never sent");
        require(received.add(stamp), stamp, "arrived twice");
        newestOfSender.merge(Payload.senderOf(stamp), stamp, Math::max);
    }

    /** A connection that was cut off may lose the last messages, but none from the middle. */
    void check(boolean drained) {
        sent.forEach((stamp, fate) -> {
            if (received.contains(stamp)) {
                require(fate != Fate.NEVER, stamp, "arrived, though it was withdrawn");
            } else if (fate == Fate.DONE) {
                require(!drained && stamp > newestOfSender.getOrDefault(Payload.senderOf(stamp), 0), stamp, "was lost");
            }
        });
    }

    static void require(boolean holds, int stamp, String otherwise) {
        if (!holds) {
            throw new AssertionError("Message %08x %s".formatted(stamp, otherwise));
        }
    }
}
