package io.jrxe.internal.transport.unreliable;

import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.queue.Cqe;
import io.jrxe.internal.spi.Datagram;
import io.jrxe.internal.transport.qp.Qp;
import io.jrxe.internal.transport.qp.Responder;
import io.jrxe.internal.wire.IpHeader;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.WorkOpcode;
import java.nio.ByteBuffer;

/** Puts each datagram into a receive, behind 40 bytes that end with its IP header. */
public final class UdResponder extends Responder {
    private static final int HEADER_LENGTH = IpHeader.IPV6_LENGTH;

    private final ByteBuffer header = ByteBuffer.allocate(HEADER_LENGTH);

    public UdResponder(Qp qp) {
        super(qp);
    }

    @Override
    public void receive(Packet packet) {
        if (packet.qKey() != qp.attr.qKey) {
            io.rxDemux.drop(Counter.DROP_BAD_QKEY);
        } else if (!recvWqe.take()) {
            io.rxDemux.drop(Counter.DROP_NO_RECEIVE);
        } else {
            try {
                deliver(packet, io.rxDemux.inbox);
            } catch (Fault fault) {
                if (fault.category
                        == Fault.Category.TOO_LONG) { // anyone can send one, so it must not end the queue pair
                    recvWqe.fail(CompletionStatus.LOCAL_LENGTH_ERROR, fault.reason());
                } else {
                    fail(fault, packet.psn());
                }
            }
        }
    }

    private void deliver(Packet packet, Datagram datagram) throws Fault {
        int size = packet.payloadLength();
        recvWqe.checkRoom(HEADER_LENGTH + size);
        IpHeader.put(
                header,
                HEADER_LENGTH - IpHeader.length(datagram.source),
                datagram.source,
                datagram.arrival,
                io.rxDemux.idAndFlags(),
                PacketLayout.packetLength(packet.opcode(), size));
        recvWqe.place(0, header, 0, HEADER_LENGTH);
        recvWqe.place(HEADER_LENGTH, packet.buffer, packet.payloadOffset(), size);
        Cqe entry = recvWqe.complete(packet, WorkOpcode.RECEIVE, HEADER_LENGTH + size);
        entry.source = datagram.source;
        entry.flow = io.rxDemux.flow();
        entry.sourceQp = packet.sourceQp();
        entry.answerToSourcePort = packet.answerToSourcePort();
        recvWqe.publish(entry);
    }
}
