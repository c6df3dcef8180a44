package io.jrxe.internal.transport.qp;

import io.jrxe.internal.memory.AccessFlags;
import io.jrxe.internal.memory.Binding;
import io.jrxe.internal.memory.Pd;
import io.jrxe.internal.queue.SendWr;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.WorkOpcode;

/** What can be known to be wrong with a send request when it is posted. */
public final class SendWrChecks {
    private SendWrChecks() {}

    public static void check(Qp qp, SendWr request) {
        WorkOpcode opcode = request.opcode;
        QpType type = qp.initAttr.type();
        boolean stores = opcode == WorkOpcode.READ || request.isAtomic();
        long length = request.length();
        require(request, offers(type, request), "is not an operation of this type of queue pair");
        require(request, !request.hasImmediate || request.isMessage(), "cannot carry immediate data");
        require(
                request,
                !request.hasInvalidate || (opcode == WorkOpcode.SEND && type == QpType.RC),
                "can invalidate a remote key only as a SEND on RC");
        require(request, length <= PacketLayout.MAX_MESSAGE, "is longer than 2^31 bytes");
        require(request, length <= request.remoteLength, "is longer than its remote region");
        if (request.inline || request.unregistered != null) {
            require(request, request.isMessage(), "cannot be inline");
            if (length > qp.initAttr.maxInline()) {
                throw refusal(request, "has " + length + " inline bytes, but maxInline is " + qp.initAttr.maxInline());
            }
        }
        if (stores || request.isMessage()) {
            request.local.checkPostable(
                    qp.initAttr.domain(), qp.lane(), stores ? AccessFlags.LOCAL_WRITE : 0, qp.initAttr.maxSendSges());
        }
        if (type == QpType.UD) {
            checkDatagram(qp, request, length);
        } else if (request.isLocal()) {
            checkLocal(qp, request);
        } else if (!request.isMessage()) {
            checkRdAtomic(qp, request);
        }
    }

    private static boolean offers(QpType type, SendWr request) {
        return type == QpType.RC
                || request.opcode == WorkOpcode.SEND
                || (type == QpType.UC && (request.isMessage() || request.isLocal()));
    }

    private static void checkDatagram(Qp qp, SendWr request, long length) {
        AddressVector path = request.path;
        if (path == null) {
            throw refusal(request, "on UD needs a destination");
        }
        qp.checkReaches(path.destination());
        int mtu = qp.io.host.activeMtu().bytes();
        if (length > mtu) {
            throw refusal(request, "has " + length + " bytes, but a datagram holds one MTU of " + mtu);
        }
    }

    private static void checkLocal(Qp qp, SendWr request) {
        Binding binding = request.binding;
        Pd domain = qp.initAttr.domain();
        require(
                request,
                binding == null
                        || (binding.target().domain.sharesRootWith(domain)
                                && (binding.region() == null
                                        || binding.region().domain.sharesRootWith(domain))),
                "names a window or region of another protection domain");
    }

    private static void checkRdAtomic(Qp qp, SendWr request) {
        require(
                request,
                qp.attr.maxRequesterReads > 0 || qp.failure() != null,
                "could never start, because the queue pair's maxRequesterReads is 0");
        if (request.isAtomic() || request.opcode == WorkOpcode.ATOMIC_WRITE) {
            require(request, (request.remoteAddress & 7) == 0, "needs a remote address that is a multiple of 8");
        }
        require(request, !request.isAtomic() || request.local.length() >= Long.BYTES, "needs 8 bytes for its result");
    }

    private static void require(SendWr request, boolean condition, String otherwise) {
        if (!condition) {
            throw refusal(request, otherwise);
        }
    }

    private static IllegalArgumentException refusal(SendWr request, String why) {
        return new IllegalArgumentException(request.opcode + " " + request.id + " " + why);
    }
}
