package io.jrxe.internal.transport;

import io.jrxe.internal.link.Datagram;
import io.jrxe.internal.wire.BatchCheck;
import io.jrxe.internal.wire.Icrc;
import io.jrxe.internal.wire.IpHeader;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.DeviceOptions.IcrcCheck;
import java.util.List;

/** The door: cuts a datagram into packets, checks each, and hands it to its queue pair. */
final class RxDemux {
    /** A batch of longer packets gains nothing by one check for all, and would pay twice whenever that fails. */
    private static final int SHORT_PACKET = 512;

    private final Engine engine;
    private final Datagram inbox;
    private final Packet packet;
    private final Icrc icrc;
    private final BatchCheck batches;
    private final IcrcCheck check;

    // Of the current datagram: whether its ICRCs passed all at once, or how many have singly, with the likely id.
    private boolean passedWhole;
    private int passedSingly;
    // Of the current packet.
    private int offset;
    private int index;

    private int idAndFlags;

    RxDemux(Engine engine, Datagram inbox, IcrcCheck check) {
        this.engine = engine;
        this.inbox = inbox;
        this.check = check;
        packet = new Packet(inbox.buffer);
        icrc = new Icrc(inbox.buffer);
        batches = new BatchCheck(inbox.buffer);
    }

    /** The datagram that the current packet came in. */
    Datagram datagram() {
        return inbox;
    }

    /** The IPv4 id and flags of the last packet that was handed to a queue pair. */
    int idAndFlags() {
        return idAndFlags;
    }

    void dispatch() {
        offset = 0;
        index = 0;
        passedSingly = 0;
        boolean batch =
                check != IcrcCheck.OFF && inbox.length() > inbox.segmentSize() && inbox.segmentSize() <= SHORT_PACKET;
        passedWhole = batch
                && batches.passes(
                        inbox.length(),
                        inbox.segmentSize(),
                        inbox.source(),
                        inbox.arrival().destination());
        do {
            admit(Math.min(inbox.segmentSize(), inbox.length() - offset));
            engine.failOverrunQps();
            moveOn();
        } while (offset < inbox.length());
        if (batch && passedSingly == index) {
            batches.learn();
        }
        engine.counters.add(Counter.RCVD_PKTS, index);
    }

    /**
     * Moves the current packet on to the next one, if that is sound and {@linkplain Packet#isRepeatedAt repeats} it. So
     * whoever has accepted the middle of a message can take the rest of it without the checks that would come out alike.
     */
    boolean nextInRun() {
        int length = inbox.segmentSize();
        int next = offset + length;
        if (next + length > inbox.length()
                || !packet.isRepeatedAt(next)
                || engine.isCapturing()
                || checkIcrc(next, length, index + 1) == Icrc.INVALID) {
            return false;
        }
        moveOn();
        packet.moveToRepeat(next);
        return true;
    }

    /** Drops the current packet for a reason that may point at a fault or an intruder. */
    void drop(Counter reason) {
        engine.dropLog.dropped(reason, inbox.source());
    }

    private void moveOn() {
        offset += inbox.segmentSize();
        index++;
    }

    /** A batch from Linux has the IPv4 ids 0, 1, 2 and so on. */
    private int checkIcrc(int at, int length, int place) {
        if (check == IcrcCheck.OFF) {
            return IpHeader.DONT_FRAGMENT;
        }
        int id = place & (Icrc.MAX_IDS - 1);
        int likely = IpHeader.idAndFlags(id);
        if (passedWhole) {
            return likely;
        }
        int found =
                icrc.check(at, length, inbox.source(), inbox.arrival().destination(), id, check == IcrcCheck.RELAXED);
        passedSingly += found == likely ? 1 : 0;
        return found;
    }

    private void admit(int length) {
        boolean wellFormed = packet.wrap(offset, length);
        idAndFlags = wellFormed ? checkIcrc(offset, length, index) : IpHeader.DONT_FRAGMENT;
        boolean damaged = idAndFlags == Icrc.INVALID;
        if (engine.isCapturing()) {
            int shown = damaged ? IpHeader.DONT_FRAGMENT : idAndFlags;
            engine.capture(inbox.buffer, offset, length, inbox.source(), inbox.arrival(), shown);
        }
        if (!wellFormed) {
            drop(Counter.DROP_MALFORMED);
        } else if (damaged) {
            drop(Counter.DROP_BAD_ICRC);
        } else if (!packet.inDefaultPartition()) {
            drop(Counter.DROP_BAD_PKEY);
        } else if (inbox.arrival().destination().isMulticast()) {
            deliverToGroup();
        } else {
            Qp qp = engine.qps.find(packet.destinationQp());
            if (qp == null) {
                drop(Counter.DROP_UNKNOWN_QP);
            } else {
                qp.receive(packet, inbox.source());
            }
        }
    }

    private void deliverToGroup() {
        List<Qp> members = engine.groups.members(inbox.arrival().destination().address());
        if (members.isEmpty() || packet.destinationQp() != PacketLayout.MULTICAST_QP) {
            drop(Counter.DROP_UNKNOWN_QP);
            return;
        }
        for (int i = 0; i < members.size(); i++) {
            members.get(i).receive(packet, inbox.source());
        }
    }
}
