package io.jrxe.internal.link.epoll;

import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import io.netty.channel.epoll.Epoll;

/** Checks for epoll. It names no other class of Netty's epoll transport, so it loads without them. */
public final class EpollSupport {
    private EpollSupport() {}

    public static void require() {
        Throwable cause;
        try {
            cause = Epoll.unavailabilityCause();
        } catch (LinkageError e) {
            cause = e;
        }
        if (cause != null) {
            throw new RdmaException(
                    Reason.UNSUPPORTED,
                    "Netty's native epoll library cannot be loaded (" + cause + "): add netty-transport-native-epoll"
                            + " for this machine, or choose the NIO link, which reaches only other JVMs",
                    cause);
        }
    }
}
