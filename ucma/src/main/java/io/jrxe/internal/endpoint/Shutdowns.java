package io.jrxe.internal.endpoint;

import io.jrxe.internal.connection.Connection;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Turns the shutdown of connections into the one promise that its user sees. */
public final class Shutdowns {
    private Shutdowns() {}

    /** Completes the promise with whether all their work was done. Abandoning it closes them. */
    public static Promise<Boolean> begin(Promise<Boolean> promise, List<Connection> connections, Duration timeout) {
        promise.onAbandon(() -> connections.forEach(
                connection -> connection.end(new RdmaException(Reason.DISCONNECTED, connection + " is closed"))));
        List<CompletableFuture<Boolean>> each = connections.stream()
                .map(connection -> connection.shutdown(Nanos.of(timeout)))
                .toList();
        var unused = CompletableFuture.allOf(each.toArray(CompletableFuture<?>[]::new))
                .thenRun(() -> promise.succeed(each.stream().allMatch(CompletableFuture::join)));
        return promise;
    }

    public static boolean await(Promise<Boolean> promise, Duration timeout) throws InterruptedException {
        return promise.awaitOwnDeadline(timeout, within -> "The shutdown did not end" + within);
    }
}
