package io.jrxe.internal.cm;

import io.jrxe.internal.mad.Bytes;
import io.jrxe.internal.mad.CmMessage;
import io.jrxe.internal.mad.CmMessage.Rej;
import io.jrxe.internal.mad.CmMessage.Req;
import io.jrxe.internal.mad.CmMessage.Request;
import io.jrxe.internal.mad.CmMessage.SidrRep;
import io.jrxe.internal.mad.CmaHeader;
import io.jrxe.internal.mad.RejectReason;
import io.jrxe.internal.wire.AddressVector;
import java.net.InetAddress;

/** What a request must be like before any state is spent on it, and how one is refused. */
final class Admission {
    static final int ADMITTED = 0;

    private static final int P_KEY_MASK = 0x7FFF;

    private Admission() {}

    /** Returns a reject reason, or {@link #ADMITTED}. */
    static int check(Request request, CmaHeader header, AddressVector route, InetAddress to, int mtuCode) {
        InetAddress from = route.destination().address();
        boolean passesNat = !route.isStandard();
        // Everything is answered at the packet's source, so a request cannot turn us on a third party.
        if (!(passesNat
                        || (header.source().getAddress().equals(from)
                                && header.destination().equals(to)))
                || (request.pKey() & P_KEY_MASK) != P_KEY_MASK) {
            return RejectReason.INVALID_GID;
        }
        if (!(request instanceof Req req)) {
            return ADMITTED;
        } else if (!(passesNat
                || (req.path().local().equals(from) && req.path().remote().equals(to)))) {
            return RejectReason.INVALID_GID;
        } else if (req.alternatePath()) {
            return RejectReason.INVALID_ALTERNATE_PATH;
        } else if (req.transport() != Req.TRANSPORT_RC) {
            return RejectReason.INVALID_TRANSPORT;
        } else if (req.path().mtuCode() < 1 || req.path().mtuCode() > mtuCode) {
            return RejectReason.INVALID_MTU;
        }
        return ADMITTED;
    }

    static CmMessage refusal(Request request, int reason, int mtuCode) {
        if (request instanceof Req) {
            Bytes info = reason == RejectReason.INVALID_MTU ? Rej.mtuInfo(mtuCode) : Bytes.EMPTY;
            return new Rej(request.ids().swapped(), CmMessage.ABOUT_REQ, reason, info, Bytes.EMPTY);
        }
        int status = switch (reason) {
            case RejectReason.INVALID_SERVICE_ID -> SidrRep.NO_LISTENER;
            case RejectReason.NO_RESOURCES -> SidrRep.NO_QP;
            default -> SidrRep.REJECTED;
        };
        return new SidrRep(request.ids().swapped(), request.serviceId(), status, 0, 0, Bytes.EMPTY);
    }
}
