package io.jrxe.internal.transport.unreliable;

import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.transport.qp.MessagePlacer;
import io.jrxe.internal.transport.qp.Qp;
import io.jrxe.internal.transport.qp.Responder;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.Psn;
import io.jrxe.verbs.Counter;

/** The UC responder. It sends no ACK: any error drops the current message, and the next one starts afresh. */
public final class UcResponder extends Responder {
    private final MessagePlacer placer = new MessagePlacer(this);

    public UcResponder(Qp qp) {
        super(qp);
    }

    @Override
    public void receive(Packet packet) {
        long psn = Psn.unwrap(packet.psn(), ePsn);
        if (packet.opcode().first) {
            placer.abandon();
        } else if (psn != ePsn || !placer.isInMessage()) {
            abandon(Counter.DROP_OUT_OF_SEQUENCE);
            return;
        }
        try {
            placer.checkOrder(packet.opcode());
            if (!placer.accept(packet)) {
                abandon(Counter.DROP_NO_RECEIVE);
            }
        } catch (Fault fault) {
            if (fault.category == Fault.Category.TOO_LONG || fault.category == Fault.Category.LOCAL_MEMORY) {
                fail(fault, psn);
            } else {
                abandon(Counter.DROP_REFUSED);
            }
        }
        ePsn = Psn.unwrap(packet.psn(), psn) + 1;
    }

    private void abandon(Counter reason) {
        placer.abandon();
        io.rxDemux.drop(reason);
    }
}
