package io.jrxe.internal.transport.io;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.spi.Datagram;
import io.jrxe.internal.wire.BatchCheck;
import io.jrxe.internal.wire.Flow;
import io.jrxe.internal.wire.Icrc;
import io.jrxe.internal.wire.IpHeader;
import io.jrxe.internal.wire.Operation;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.internal.wire.WirePacket;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.DeviceOptions.IcrcCheck;
import org.jspecify.annotations.Nullable;

/** The receive path: splits a GRO datagram into packets, validates each, and hands it to its QP. */
public final class RxDemux {
    /** One CRC for a whole batch pays only for packets up to this size. */
    private static final int SHORT_PACKET = 512;

    private final IoContext io;

    /** The datagram that the current packet came in. */
    public final Datagram inbox;

    private final Packet packet;
    private final Icrc icrc;
    private final BatchCheck batches;
    private final IcrcCheck check;
    private long receivedBytes;

    // Of the current datagram: whether its ICRCs passed all at once, or how many have singly, with the likely id.
    private boolean passedWhole;
    private int passedSingly;
    // Its flow, unless it came to the device's own port or a group; the state of that, unless it is a stranger's.
    private @Nullable Flow flow;
    private @Nullable FlowState flowState;
    // The addresses that its ICRCs cover.
    private UdpAddress icrcSource = Flow.ICRC_ADDRESS;
    private UdpAddress icrcDestination = Flow.ICRC_ADDRESS;
    // Of the current packet.
    private int offset;
    private int index;

    private int idAndFlags;

    RxDemux(IoContext io, Datagram inbox) {
        this.io = io;
        this.inbox = inbox;
        check = io.options.icrcCheck();
        packet = new Packet(inbox.buffer);
        icrc = new Icrc(inbox.buffer);
        batches = new BatchCheck(inbox.buffer);
    }

    /** The IPv4 id and flags of the last packet that was handed to a queue pair. */
    public int idAndFlags() {
        return idAndFlags;
    }

    /** The flow that the current packet came on, if any. */
    public @Nullable Flow flow() {
        return flow;
    }

    public long receivedBytes() {
        return receivedBytes;
    }

    public void dispatch() {
        if (inbox.isRefusal) {
            FlowState refused = io.flows.find(inbox.arrival.destination(), inbox.source);
            if (refused != null) {
                refused.onRefusal();
            }
        } else if (io.faults == null || !io.faults.takesDatagram()) {
            dispatchUnharmed();
        }
    }

    @DontInline
    void dispatchUnharmed() {
        findFlow();
        receivedBytes += inbox.length;
        offset = 0;
        index = 0;
        passedSingly = 0;
        boolean batch = check != IcrcCheck.OFF && inbox.length > inbox.segmentSize && inbox.segmentSize <= SHORT_PACKET;
        passedWhole = batch && batches.passes(inbox.length, inbox.segmentSize, icrcSource, icrcDestination);
        do {
            admit(Math.min(inbox.segmentSize, inbox.length - offset));
            moveOn();
        } while (offset < inbox.length);
        if (batch && passedSingly == index) {
            batches.learn();
        }
        io.counters.add(Counter.RCVD_PKTS, index);
        io.counters.add(Counter.RCVD_BYTES, inbox.length);
    }

    /**
     * Advances to the next packet if it is valid and differs from this one only in its PSN. The middle packets of a
     * message can thus be placed in a loop, without repeating the QP and rkey checks.
     */
    public boolean nextInRun(Packet current) {
        int length = inbox.segmentSize;
        int next = offset + length;
        if (current != packet // one that was kept for later
                || next + length > inbox.length
                || !packet.isRepeatedAt(next)
                || io.isCapturing()
                || checkIcrc(next, length, index + 1) == Icrc.INVALID) {
            return false;
        }
        moveOn();
        packet.moveToRepeat(next);
        return true;
    }

    /** Counts the current packet as dropped, and logs it if the reason may point at a fault or an attack. */
    public void drop(Counter reason) {
        io.dropLog.dropped(reason, inbox.source);
    }

    private void moveOn() {
        offset += inbox.segmentSize;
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
        int found = icrc.check(at, length, icrcSource, icrcDestination, id, check == IcrcCheck.RELAXED);
        passedSingly += found == likely ? 1 : 0;
        return found;
    }

    private void admit(int length) {
        boolean wellFormed = packet.wrap(offset, length);
        idAndFlags = wellFormed ? checkIcrc(offset, length, index) : IpHeader.DONT_FRAGMENT;
        boolean damaged = idAndFlags == Icrc.INVALID;
        if (io.isCapturing()) {
            int shown = damaged ? IpHeader.DONT_FRAGMENT : idAndFlags;
            io.capture(inbox.buffer, offset, length, inbox.source, inbox.arrival, shown);
        }
        if (!wellFormed) {
            drop(Counter.DROP_MALFORMED);
        } else if (damaged) {
            drop(Counter.DROP_BAD_ICRC);
        } else if (!packet.inDefaultPartition()) {
            drop(Counter.DROP_BAD_PKEY);
        } else {
            route();
        }
    }

    private void route() {
        if (!io.isFirst() && (flowState == null || packet.opcode().operation == Operation.PROBE)) {
            passOn(); // a listener's, or one that a new socket caught between its bind and its connect
        } else if (packet.opcode().isOfFlow()) {
            onFlowPacket();
        } else if (flowState != null) {
            flowState.onPacket(packet);
            deliver();
        } else if (flow == null || packet.destinationQp() == PacketLayout.GSI_QP) {
            deliver();
        } else {
            turnAway(flow);
        }
    }

    private void deliver() {
        if (io.queuePairs.receive(packet, inbox)) {
            return;
        }
        if (io.isFirst()) {
            drop(Counter.DROP_UNKNOWN_QP);
        } else {
            passOn();
        }
    }

    private void passOn() {
        WirePacket copy = new WirePacket(inbox.source, inbox.arrival, new byte[packet.length()]);
        inbox.buffer.get(offset, copy.bytes());
        io.host.onFirstLane(first -> first.rxDemux.takeOver(copy));
    }

    /** The other lane has checked, counted and captured it. */
    private void takeOver(WirePacket passed) {
        inbox.set(passed);
        findFlow();
        offset = 0;
        index = 0;
        packet.wrap(0, inbox.length);
        route();
    }

    private void onFlowPacket() {
        if (flow == null || flow.standard) {
            drop(Counter.DROP_MALFORMED);
        } else if (packet.opcode().operation == Operation.PROBE) {
            io.flows.strangers.onProbe(flow, packet);
        } else if (flowState != null) {
            flowState.onFlowPacket(packet);
        } else {
            turnAway(flow);
        }
    }

    private void turnAway(Flow unknown) {
        drop(Counter.DROP_UNKNOWN_QP);
        if (!unknown.standard && index == 0) {
            io.flows.strangers.reset(unknown, packet);
        }
    }

    private void findFlow() {
        UdpAddress local = inbox.arrival.destination();
        boolean onFlow = local.port() != io.address.port() && !local.isMulticast();
        flowState = onFlow ? io.flows.find(local, inbox.source) : null;
        flow = flowState != null ? flowState.flow : (onFlow ? strangersFlow(local) : null);
        boolean standard = flow == null || flow.standard;
        icrcSource = standard ? inbox.source : Flow.ICRC_ADDRESS;
        icrcDestination = standard ? local : Flow.ICRC_ADDRESS;
    }

    /** The ICRC of its first packet tells the kind. */
    private Flow strangersFlow(UdpAddress local) {
        int length = Math.min(inbox.segmentSize, inbox.length);
        return new Flow(local, inbox.source, !packet.wrap(0, length) || !icrc.isOfFlow(0, length));
    }
}
