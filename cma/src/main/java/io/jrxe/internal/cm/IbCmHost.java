package io.jrxe.internal.cm;

import io.jrxe.cma.CmCounter;
import io.jrxe.internal.mad.CmMessage;
import io.jrxe.internal.runtime.Scheduler.Timer;
import java.net.InetSocketAddress;

/** What an {@link IbCm} needs of its device. No method may call back into the CM before it returns. */
public interface IbCmHost {
    long nanoTime();

    /** The task is serialised with the CM's other calls, and never runs after {@link Timer#cancel}. */
    Timer schedule(long delayNs, Runnable task);

    /** Sends to QP 1 at an IP address and UDP port, or loses the message. */
    void send(InetSocketAddress peer, CmMessage message);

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
            /** Takes a new session, and returns who is to hear of it from now on. */
            SessionListener requested(Session session, int sourcePort, CmMessage.Request request);
        }
    }
}
