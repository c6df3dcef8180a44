package io.jrxe.cma;

import io.jrxe.internal.cma.CmError;
import io.jrxe.internal.cma.CmIdPrivate;
import io.jrxe.internal.cma.CmInternals;
import io.jrxe.internal.cma.IdEvent;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import org.jspecify.annotations.Nullable;

/** Something that happened to an id ({@code rdma_cm_event}). Immutable. */
public final class CmEvent {
    static {
        CmInternals.PEER.define(told -> told.event.peer());
    }

    /** What happened ({@code rdma_cm_event_type}), in the order of Linux's numbers. */
    public enum Type {
        /** The id has a device and both addresses. */
        ADDRESS_RESOLVED,
        /** There is no route or no device for the address. The id can try again. */
        ADDRESS_ERROR,
        /** The id has a path MTU, and can connect. */
        ROUTE_RESOLVED,
        /** The link is down. The id can try again. */
        ROUTE_ERROR,
        /** A peer wants to connect. {@link CmEvent#id()} is new: accept, reject or close it. */
        CONNECT_REQUEST,
        /** The peer accepted an id that has no queue pair of its own: ready yours, then {@link CmId#establish}. */
        CONNECT_RESPONSE,
        /** The peer accepted, but the queue pair could not be readied. */
        CONNECT_ERROR,
        /** The peer did not answer in time or, in the UDP port space, refused. */
        UNREACHABLE,
        /** The peer refused or gave up. {@link CmEvent#status()} is its reason. */
        REJECTED,
        /** The connection is ready or, in the UDP port space, the service was found. */
        ESTABLISHED,
        /** The connection has ended. If the peer ended it, answer with {@link CmId#disconnect} or a close. */
        DISCONNECTED,
        /** The id's device was closed. No event follows; close the id. */
        DEVICE_REMOVAL,
        /** A group was joined. */
        MULTICAST_JOIN,
        /** A group could not be joined. */
        MULTICAST_ERROR,
        /** Linux reports a bonding failover with this. A UDP socket sees none, so it does not occur. */
        ADDRESS_CHANGE,
        /** Stray packets of the connection are gone, and its queue pair may be used again. */
        TIMEWAIT_EXIT;

        /** The name in C, such as {@code RDMA_CM_EVENT_ADDR_RESOLVED} ({@code rdma_event_str}). */
        public String cName() {
            return "RDMA_CM_EVENT_" + name().replace("ADDRESS", "ADDR");
        }
    }

    private final IdEvent event;

    CmEvent(IdEvent event) {
        this.event = event;
    }

    /** What happened. */
    public Type type() {
        return event.type();
    }

    /** The id that it happened to. For a request, the new id. */
    public CmId id() {
        return (CmId) event.id().handle;
    }

    /**
     * The listener that took the request.
     *
     * @throws IllegalStateException unless this is a {@code CONNECT_REQUEST}
     */
    public CmId listener() {
        CmIdPrivate listener = event.listener();
        if (listener == null) {
            throw new IllegalStateException(type() + " has no listener");
        }
        return (CmId) listener.handle;
    }

    /** As on Linux: 0, a negative {@code errno}, or the peer's positive reject reason or SIDR status. */
    public int status() {
        CmError error = event.error();
        return error == null ? 0 : error.status();
    }

    /** A copy of the peer's private data, padded with zeros to the room in its message. Empty if there is none. */
    public byte[] privateData() {
        return event.privateData().toArray();
    }

    /** How many READs and atomics the peer wants this side to serve at once. */
    public int responderResources() {
        return event.peer().qp().initiatorDepth();
    }

    /** How many READs and atomics the peer lets this side issue at once. */
    public int initiatorDepth() {
        return event.peer().qp().responderResources();
    }

    /** The number of the peer's or the group's queue pair, or 0 if the event tells none. */
    public int qpNumber() {
        return event.peer().qp().qpNumber();
    }

    /** The Q_Key of the datagram service or the group, or 0 if the event tells none. */
    public int qKey() {
        return event.peer().qKey();
    }

    /**
     * Where to send datagrams.
     *
     * @throws IllegalStateException unless this is a {@code MULTICAST_JOIN}, or {@code ESTABLISHED} in the UDP port space
     */
    public AddressHandle addressHandle() {
        AddressHandle address = event.peer().address();
        if (address == null) {
            throw new IllegalStateException(type() + " has no address handle");
        }
        return address;
    }

    /** What went wrong, in one line with the cause and the address, or null if nothing did. */
    public @Nullable RdmaException failure() {
        CmError error = event.error();
        return error == null ? null : error.toException();
    }

    /**
     * Returns this event, unless it tells of a failure.
     *
     * @throws RdmaException the {@link #failure}
     */
    public CmEvent check() {
        RdmaException failure = failure();
        if (failure != null) {
            throw failure;
        }
        return this;
    }

    /**
     * Returns this event if it is of the given type.
     *
     * @throws RdmaException otherwise: the {@link #failure}, or {@code DISCONNECTED} if there is none
     */
    public CmEvent expect(Type expected) {
        if (type() != expected) {
            throw new RdmaException(Reason.DISCONNECTED, "expected " + expected + " but got " + check());
        }
        return this;
    }

    @Override
    public String toString() {
        return event.toString();
    }
}
