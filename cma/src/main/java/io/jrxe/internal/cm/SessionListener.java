package io.jrxe.internal.cm;

import io.jrxe.internal.mad.CmMessage.Rej;
import io.jrxe.internal.mad.CmMessage.Rep;
import io.jrxe.internal.mad.CmMessage.SidrRep;

/** Hears what becomes of a {@link Session}, after its state has changed. It may call the session, but must not block. */
public interface SessionListener {
    /** The listener of a session whose owner has left. */
    SessionListener NOBODY = new SessionListener() {};

    /** A listener has the request, and has yet to answer. */
    default void admitted() {}

    /** The passive side has accepted; {@link RcSession#sendRtu} or a reject is due. */
    default void replied(Rep reply) {}

    /** On the passive side: the active side is ready. */
    default void established() {}

    default void rejected(Rej reject) {}

    /** A REQ, REP or SIDR_REQ had no answer in time. */
    default void unreachable() {}

    /** Comes once, and only after the connection was established. */
    default void disconnected(boolean timedOut) {}

    /** The peer's process has gone. If the connection was established, this stands for {@link #disconnected}. */
    default void lost(String cause, boolean established) {}

    /** Comes only after {@link #disconnected}. */
    default void timewaitEnded() {}

    default void lookedUp(SidrRep reply) {}
}
