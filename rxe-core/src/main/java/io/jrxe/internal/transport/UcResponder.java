package io.jrxe.internal.transport;

import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.Psn;
import io.jrxe.verbs.Counter;

/** Never answers. Whatever goes wrong with a message costs that message, and the next one starts afresh. */
final class UcResponder extends Responder {
    private final MessagePlacer placer = new MessagePlacer(this);

    UcResponder(Qp qp) {
        super(qp);
    }

    @Override
    void receive(Packet packet) {
        long psn = Psn.unwrap(packet.psn(), expectedSequence);
        if (packet.opcode().first) {
            placer.abandon();
        } else if (psn != expectedSequence || !placer.isInMessage()) {
            abandon(Counter.DROP_OUT_OF_SEQUENCE);
            return;
        }
        try {
            placer.checkOrder(packet.opcode());
            if (!placer.accept(packet)) {
                abandon(Counter.DROP_NO_RECEIVE);
            }
        } catch (Fault fault) {
            if (fault.kind == Fault.Kind.TOO_LONG || fault.kind == Fault.Kind.LOCAL_MEMORY) {
                fail(fault, psn);
            } else {
                abandon(Counter.DROP_REFUSED);
            }
        }
        expectedSequence = Psn.unwrap(packet.psn(), psn) + 1;
    }

    private void abandon(Counter reason) {
        placer.abandon();
        engine.rxDemux.drop(reason);
    }
}
