package io.jrxe.internal.cm;

import io.jrxe.internal.mad.Bytes;
import io.jrxe.internal.mad.CmMessage;
import io.jrxe.internal.mad.CmMessage.Ids;
import io.jrxe.internal.mad.CmMessage.SidrRep;
import io.jrxe.internal.mad.CmMessage.SidrReq;
import io.jrxe.internal.wire.AddressVector;

/** Service id resolution (SIDR): one request and one reply, which tell where a service's UD queue pair is. */
public final class SidrSession extends Session {
    private final long serviceId;

    SidrSession(IbCm ibCm, AddressVector route, Ids ids, long serviceId, SessionListener listener) {
        super(ibCm, route, ids, listener);
        this.serviceId = serviceId;
    }

    void request(Bytes privateData, long timeoutNs) {
        SidrReq request = new SidrReq(ids, serviceId, CmMessage.DEFAULT_P_KEY, privateData);
        newRetriedMad(CmState.REQ_SENT, request, timeoutNs, this::giveUp).transmitWhenAdmitted();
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
        listener = SessionListener.NOBODY;
        if (state() == CmState.REQ_RCVD) {
            reject(Bytes.EMPTY);
        } else if (state() == CmState.REQ_SENT) {
            enter(CmState.IDLE);
        }
    }

    @Override
    boolean receive(CmMessage message) {
        if (state() == CmState.REQ_SENT && message instanceof SidrRep reply) {
            enter(CmState.IDLE);
            listener.lookedUp(reply);
            return true;
        }
        return false;
    }

    private void answer(int status, int qpNumber, int qKey, Bytes privateData) {
        require(CmState.REQ_RCVD);
        finishWith(new SidrRep(ids, serviceId, status, qpNumber, qKey, privateData));
    }
}
