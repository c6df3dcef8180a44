package io.jrxe.internal.mad;

import java.net.InetAddress;

/** A CM message. In each, "local" means its sender. Fields that RoCE does not use are left out. */
public sealed interface CmMessage {
    /** What an MRA or a REJ is about. */
    int ABOUT_REQ = 0;

    int ABOUT_REP = 1;
    int ABOUT_OTHER = 2;

    int DEFAULT_P_KEY = 0xFFFF;

    /** The transaction, and the two communication ids. An id that is not known, or not in the message, is 0. */
    Ids ids();

    record Ids(long transaction, int local, int remote) {
        /** The ids of an answer. */
        public Ids swapped() {
            return new Ids(transaction, remote, local);
        }
    }

    /** One side's queue pair. The PSN is the first that this side expects to receive. */
    record QpParameters(
            int qpNumber,
            int psn,
            int responderResources,
            int initiatorDepth,
            int rnrRetryCount,
            boolean flowControl,
            boolean sharedReceiveQueue) {}

    /** The path, which the active side chooses for both. */
    record PathRecord(
            InetAddress local,
            InetAddress remote,
            int mtuCode,
            int flowLabel,
            int trafficClass,
            int hopLimit,
            int ackTimeout,
            int retryCount) {
        public PathRecord withMtuCode(int code) {
            return new PathRecord(local, remote, code, flowLabel, trafficClass, hopLimit, ackTimeout, retryCount);
        }
    }

    /** How long each side is expected to take over an answer, as time codes, and how often to ask again. */
    record CmTimeouts(int remoteTimeout, int localTimeout, int maxRetries) {}

    /** A message that asks a listener for something. Its private data begins with a {@link CmaHeader}. */
    sealed interface Request extends CmMessage {
        long serviceId();

        int pKey();

        Bytes privateData();
    }

    /** On a flow the cookie is what the listener gave in answer to its probe, and else 0. It stands in the Q_Key, which RC does not use. */
    record Req(
            Ids ids,
            long serviceId,
            long guid,
            int transport,
            int pKey,
            QpParameters qp,
            PathRecord path,
            boolean alternatePath,
            CmTimeouts timeouts,
            int cookie,
            Bytes privateData)
            implements Request {
        public static final int TRANSPORT_RC = 0;
        public static final int PRIVATE_BYTES = 92;
    }

    record Mra(Ids ids, int about, int serviceTimeout) implements CmMessage {}

    record Rej(Ids ids, int about, int reason, Bytes info, Bytes privateData) implements CmMessage {
        public static final int INFO_BYTES = 72;
        public static final int PRIVATE_BYTES = 148;

        /** The info of a reject for the path MTU. */
        public static Bytes mtuInfo(int acceptableCode) {
            return Bytes.of((byte) (acceptableCode << 4));
        }

        /** The code in {@link #mtuInfo}, or 0 if there is none. */
        public int acceptableMtuCode() {
            return info.length() == 0 ? 0 : (info.toArray()[0] & 0xFF) >> 4;
        }
    }

    record Rep(Ids ids, long guid, QpParameters qp, int ackDelay, Bytes privateData) implements CmMessage {
        public static final int PRIVATE_BYTES = 196;
    }

    record Rtu(Ids ids) implements CmMessage {}

    record Dreq(Ids ids, int remoteQpNumber) implements CmMessage {}

    record Drep(Ids ids) implements CmMessage {}

    /** The request id is the local id. */
    record SidrReq(Ids ids, long serviceId, int pKey, Bytes privateData) implements Request {
        public static final int PRIVATE_BYTES = 216;
    }

    /** The request id is the remote id. */
    record SidrRep(Ids ids, long serviceId, int status, int qpNumber, int qKey, Bytes privateData)
            implements CmMessage {
        public static final int SUCCESS = 0;
        public static final int NO_LISTENER = 1;
        public static final int REJECTED = 2;
        public static final int NO_QP = 3;
        public static final int PRIVATE_BYTES = 136;
    }
}
