package io.jrxe.internal.cm;

import io.jrxe.internal.mad.Bytes;
import io.jrxe.internal.mad.Message;
import io.jrxe.internal.mad.Message.Ids;
import io.jrxe.internal.mad.Message.SidrRep;
import io.jrxe.internal.mad.Message.SidrReq;
import java.net.InetSocketAddress;

/** Service id resolution (SIDR): one question and one answer, which tell where a service's UD queue pair is. */
public final class Lookup extends Session {
    private final long serviceId;

    Lookup(Agent agent, InetSocketAddress peer, Ids ids, long serviceId, Observer observer) {
        super(agent, peer, ids, observer);
        this.serviceId = serviceId;
    }

    void request(Bytes privateData, long timeoutNs) {
        SidrReq request = new SidrReq(ids, serviceId, Message.DEFAULT_P_KEY, privateData);
        ask(State.REQ_SENT, request, timeoutNs, this::giveUp).startInTurn();
    }

    public void accept(int qpNumber, int qKey, Bytes privateData) {
        answer(SidrRep.SUCCESS, qpNumber, qKey, privateData);
    }

    @Override
    public void reject(Bytes privateData) {
        answer(SidrRep.REJECTED, 0, 0, privateData);
    }

    @Override
    public void abandon() {
        observer = Observer.NOBODY;
        if (state() == State.REQ_RCVD) {
            reject(Bytes.EMPTY);
        } else if (state() == State.REQ_SENT) {
            enter(State.IDLE);
        }
    }

    @Override
    boolean receive(Message message) {
        if (state() == State.REQ_SENT && message instanceof SidrRep reply) {
            enter(State.IDLE);
            observer.lookedUp(reply);
            return true;
        }
        return false;
    }

    private void answer(int status, int qpNumber, int qKey, Bytes privateData) {
        require(State.REQ_RCVD);
        finishWith(new SidrRep(ids, serviceId, status, qpNumber, qKey, privateData));
    }
}
