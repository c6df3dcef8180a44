package io.jrxe.internal.rsocket;

import static java.util.Objects.requireNonNullElse;

import io.jrxe.verbs.RdmaException;
import io.netty.channel.ConnectTimeoutException;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.SocketException;

/** Says what went wrong in the exception types, and the first words, that the JDK's sockets use. */
final class SocketErrors {

    private SocketErrors() {}

    static IOException of(RdmaException failure, boolean timedOut) {
        return timedOut
                ? causedBy(failure, new ConnectTimeoutException("Connection timed out: " + failure.getMessage()))
                : of(failure);
    }

    static IOException of(Throwable thrown) {
        if (!(thrown instanceof RdmaException known)) {
            return causedBy(thrown, new SocketException(requireNonNullElse(thrown.getMessage(), thrown.toString())));
        }
        String message = known.getMessage();
        return causedBy(
                known,
                switch (known.reason()) {
                    case IN_USE -> new BindException("Address already in use: " + message);
                    case ADDRESS_NOT_AVAILABLE -> new BindException("Cannot assign requested address: " + message);
                    case REJECTED -> refused(String.valueOf(message));
                    case UNREACHABLE -> new NoRouteToHostException("No route to host: " + message);
                    default -> new SocketException(message);
                });
    }

    static ConnectException refused(String why) {
        return new ConnectException("Connection refused: " + why);
    }

    private static IOException causedBy(Throwable cause, IOException error) {
        error.initCause(cause);
        return error;
    }
}
