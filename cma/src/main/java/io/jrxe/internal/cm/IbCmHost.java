package io.jrxe.internal.cm;

import io.jrxe.cma.CmCounter;
import io.jrxe.internal.mad.CmMessage;
import io.jrxe.internal.mad.CmaHeader;
import io.jrxe.internal.runtime.Scheduler.Timer;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.Flow;

/** What an {@link IbCm} needs of its device. No method may call back into the CM before it returns. */
public interface IbCmHost {
    long nanoTime();

    /** The task is serialised with the CM's other calls, and never runs after {@link Timer#cancel}. */
    Timer schedule(long delayNs, Runnable task);

    /** Sends to QP 1 at the end of the route, or loses the message. */
    void send(AddressVector route, CmMessage message);

    /** Keeps the socket of the session's route open until the result is run. */
    Runnable hold(Session session);

    /** Whether a request on this flow has the cookie that shows its source address to be true. */
    boolean isProven(Flow flow, int cookie);

    /** Bits that an attacker cannot predict. */
    int random();

    void count(CmCounter counter);

    /** Finds the listener for a REQ (connected) or a SIDR_REQ, and says whether it can take one now. */
    Service service(long serviceId, boolean connected);

    /** A listener, as the CM sees it. */
    sealed interface Service {
        enum Unavailable implements Service {
            NO_LISTENER,
            BACKLOG_FULL
        }

        non-sealed interface Listening extends Service {
            /** Whether it takes flows on a UDP port of its own. */
            boolean hasOwnPort();

            /** Takes a new session, and returns who is to hear of it from now on. */
            SessionListener requested(Session session, CmaHeader header, CmMessage.Request request);
        }
    }
}
