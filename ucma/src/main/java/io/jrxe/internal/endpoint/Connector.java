package io.jrxe.internal.endpoint;

import io.jrxe.internal.connection.Connection;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Turns the steps of a client's connection into the one promise that its user sees. */
public final class Connector {

    private Connector() {}

    /** Completes the promise with the last step, or with the connection's end. Abandoning it ends the connection. */
    public static <E> Promise<E> follow(Promise<E> promise, Connection connection, CompletableFuture<E> step) {
        promise.onAbandon(() -> connection.end(new RdmaException(
                Reason.DISCONNECTED, "Connecting to " + Addresses.showNamed(connection.peer()) + " was given up")));
        var unusedEnd = connection.ended.thenAccept(promise::fail);
        var unusedStep = step.whenComplete((endpoint, failure) -> {
            if (failure == null) {
                promise.succeed(endpoint);
            } else if (failure.getCause() instanceof RdmaException cause) {
                connection.end(cause);
            } else {
                promise.fail(
                        failure.getCause() instanceof RuntimeException cause
                                ? cause
                                : new IllegalStateException(failure));
                connection.end(new RdmaException(Reason.DISCONNECTED, "The endpoint could not be made", failure));
            }
        });
        return promise;
    }

    public static <E> E await(Promise<E> promise, Duration timeout, InetSocketAddress server)
            throws InterruptedException {
        return promise.awaitOwnDeadline(
                timeout, within -> "There was no connection to " + Addresses.showNamed(server) + within);
    }
}
