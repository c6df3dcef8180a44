package io.jrxe.internal.transport.io;

import io.jrxe.internal.queue.Ring;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.Counter;
import java.util.EnumSet;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Counts dropped packets and failed sends, logs them at a limited rate, and keeps the latest for timeout messages. */
public final class DropLog {
    private static final int REMEMBERED = 32;

    /** The rest are everyday events, such as a resend that comes after its queue pair has closed. */
    private static final Set<Counter> WORTH_LOGGING = EnumSet.of(
            Counter.DROP_MALFORMED,
            Counter.DROP_BAD_ICRC,
            Counter.DROP_BAD_PKEY,
            Counter.DROP_BAD_QKEY,
            Counter.DROP_WRONG_SERVICE,
            Counter.DROP_WRONG_SOURCE,
            Counter.DROP_REFUSED,
            Counter.SEND_ERR);

    private final IoContext io;
    private final Ring<Drop> recent = new Ring<>(Drop::new);

    DropLog(IoContext io) {
        this.io = io;
    }

    void dropped(Counter reason, UdpAddress source) {
        note(reason, source, 1, "");
    }

    public void refused(UdpAddress destination, int packets, String why) {
        note(Counter.SEND_ERR, destination, packets, why);
    }

    /** Never throws. */
    public void unexpected(Throwable thrown) {
        try {
            if (io.tables.failures.admit(1, io.now()) != LogLimit.HELD_BACK) {
                io.host.warn("the transport caught " + thrown, thrown);
            }
        } catch (OutOfMemoryError unlogged) {
            // A later one is logged instead.
        }
    }

    /** What has gone wrong with this host since then, as the end of a sentence, or nothing. */
    public String concerning(UdpAddress host, long sinceNs) {
        StringJoiner text = new StringJoiner("; ", "; ", "").setEmptyValue("");
        for (long i = recent.head(); i < recent.tail(); i++) {
            Drop drop = recent.get(i);
            if (drop.concerns(host) && drop.lastNs - sinceNs >= 0) {
                text.add(drop.toString());
            }
        }
        return text.toString();
    }

    private void note(Counter reason, UdpAddress host, int packets, String detail) {
        io.counters.add(reason, packets);
        Drop drop = find(reason, host);
        drop.packets += packets;
        drop.detail = detail;
        drop.lastNs = io.now();
        long unlogged = WORTH_LOGGING.contains(reason) ? io.tables.drops.admit(packets, io.now()) : LogLimit.HELD_BACK;
        if (unlogged != LogLimit.HELD_BACK) {
            io.host.warn(drop + (unlogged == 0 ? "" : " (" + unlogged + " earlier ones were not logged)"), null);
        }
    }

    private Drop find(Counter reason, UdpAddress host) {
        for (long i = recent.tail() - 1; i >= recent.head(); i--) {
            Drop known = recent.get(i);
            if (known.reason == reason && known.concerns(host)) {
                return known;
            }
        }
        if (recent.size() == REMEMBERED) {
            recent.remove();
        }
        Drop added = recent.add();
        added.reason = reason;
        added.host = host;
        added.packets = 0;
        return added;
    }

    private static final class Drop {
        Counter reason = Counter.SEND_ERR;

        @Nullable
        UdpAddress host;

        String detail = "";
        long packets;
        long lastNs;

        boolean concerns(UdpAddress other) {
            return host != null && host.sameHost(other);
        }

        @Override
        public String toString() {
            String count = packets + (packets == 1 ? " packet" : " packets");
            if (reason == Counter.SEND_ERR) {
                return "this host refused to send " + count + " to " + host + ": " + detail;
            }
            String hint = reason == Counter.DROP_BAD_ICRC ? ", which suggests NAT on the path" : "";
            return "dropped " + count + " from " + host + " (" + reason.label() + ")" + hint;
        }
    }
}
