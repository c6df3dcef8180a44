package io.jrxe.internal.transport;

import io.jrxe.internal.link.Datagram;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.queue.CqEntry;
import io.jrxe.internal.wire.IpHeader;
import io.jrxe.internal.wire.Layout;
import io.jrxe.internal.wire.Packet;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.WorkOpcode;
import java.nio.ByteBuffer;

/** Puts each datagram into a receive, behind 40 bytes that end with its IP header. */
final class UdResponder extends Responder {
    private static final int HEADER_LENGTH = IpHeader.IPV6_LENGTH;

    private final ByteBuffer header = ByteBuffer.allocate(HEADER_LENGTH);

    UdResponder(Qp qp) {
        super(qp);
    }

    @Override
    void receive(Packet packet) {
        if (packet.qKey() != qp.settings.qKey) {
            engine.dispatcher.drop(Counter.DROP_BAD_QKEY);
        } else if (!receives.take()) {
            engine.dispatcher.drop(Counter.DROP_NO_RECEIVE);
        } else {
            try {
                deliver(packet, engine.dispatcher.datagram());
            } catch (Fault fault) {
                if (fault.kind == Fault.Kind.TOO_LONG) { // anyone can send one, so it must not end the queue pair
                    receives.fail(CompletionStatus.LOCAL_LENGTH_ERROR, fault.reason());
                } else {
                    fail(fault, packet.psn());
                }
            }
        }
    }

    private void deliver(Packet packet, Datagram datagram) throws Fault {
        int size = packet.payloadLength();
        receives.checkRoom(HEADER_LENGTH + size);
        IpHeader.put(
                header,
                HEADER_LENGTH - IpHeader.length(datagram.source()),
                datagram.source(),
                datagram.arrival(),
                engine.dispatcher.idAndFlags(),
                Layout.packetLength(packet.opcode(), size));
        receives.place(0, header, 0, HEADER_LENGTH);
        receives.place(HEADER_LENGTH, packet.buffer(), packet.payloadOffset(), size);
        CqEntry entry = receives.complete(packet, WorkOpcode.RECEIVE, HEADER_LENGTH + size);
        entry.source = datagram.source();
        entry.sourceQp = packet.sourceQp();
        entry.answerToSourcePort = packet.answerToSourcePort();
        receives.publish(entry);
    }
}
