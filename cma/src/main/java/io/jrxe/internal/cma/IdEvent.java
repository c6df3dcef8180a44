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
    /** The peer's queue pair and READ depths, as this side must use them. */
    public record RemoteEnd(
            int qpNumber,
            int qKey,
            int responderResources,
            int initiatorDepth,
            @Nullable AddressHandle address) {
        static final RemoteEnd UNKNOWN = new RemoteEnd(0, 0, 0, 0, null);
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

    IdEvent withPeerQp(QpParameters qp) {
        int toServe = qp.initiatorDepth();
        int toIssue = qp.responderResources();
        return withPeer(new RemoteEnd(qp.qpNumber(), 0, toServe, toIssue, null));
    }

    IdEvent withDestination(AddressHandle address, int qpNumber, int qKey) {
        return withPeer(new RemoteEnd(qpNumber, qKey, 0, 0, address));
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
