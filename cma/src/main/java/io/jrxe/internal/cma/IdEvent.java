package io.jrxe.internal.cma;

import io.jrxe.cma.CmEvent;
import io.jrxe.internal.mad.Bytes;
import io.jrxe.internal.mad.CmMessage.QpParameters;
import io.jrxe.verbs.AddressHandle;
import org.jspecify.annotations.Nullable;

/** The contents of a {@code CmEvent}. */
public record IdEvent(
        CmEvent.Type type,
        CmIdPrivate id,
        @Nullable CmIdPrivate listener,
        Bytes privateData,
        RemoteEnd peer,
        @Nullable CmError error) {
    /** The peer's queue pair, as its message tells of it. Only a request has a retry count. */
    public record RemoteEnd(
            QpParameters qp,
            int retryCount,
            int qKey,
            @Nullable AddressHandle address) {
        static final RemoteEnd UNKNOWN = new RemoteEnd(numbered(0), 0, 0, null);

        private static QpParameters numbered(int qpNumber) {
            return new QpParameters(qpNumber, 0, 0, 0, 0, false, false);
        }
    }

    IdEvent(CmEvent.Type type, CmIdPrivate id) {
        this(type, id, null, Bytes.EMPTY, RemoteEnd.UNKNOWN, null);
    }

    IdEvent withListener(CmIdPrivate listening) {
        return new IdEvent(type, id, listening, privateData, peer, error);
    }

    IdEvent withPrivateData(Bytes data) {
        return new IdEvent(type, id, listener, data, peer, error);
    }

    IdEvent withPeerQp(QpParameters qp, int retryCount) {
        return withPeer(new RemoteEnd(qp, retryCount, 0, null));
    }

    IdEvent withDestination(AddressHandle address, int qpNumber, int qKey) {
        return withPeer(new RemoteEnd(RemoteEnd.numbered(qpNumber), 0, qKey, address));
    }

    IdEvent withError(CmError cause) {
        return new IdEvent(type, id, listener, privateData, peer, cause);
    }

    /** Tells Flight Recorder of failures, and of the steps that make and end a connection. */
    void record() {
        if (error != null
                || type == CmEvent.Type.CONNECT_REQUEST
                || type == CmEvent.Type.ESTABLISHED
                || type == CmEvent.Type.DISCONNECTED) {
            id.record(type.name(), error == null ? "" : error.message());
        }
    }

    @Override
    public String toString() {
        return type + " on " + id + (error == null ? "" : ": " + error.message());
    }

    private IdEvent withPeer(RemoteEnd end) {
        return new IdEvent(type, id, listener, privateData, end, error);
    }
}
