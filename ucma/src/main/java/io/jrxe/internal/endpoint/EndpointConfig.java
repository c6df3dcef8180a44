package io.jrxe.internal.endpoint;

import io.jrxe.verbs.ProtectionDomain;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The options that shape an endpoint's queue pair and its life. */
public record EndpointConfig(
        int sendDepth,
        Receiving receiving,
        int receiveDepth,
        int maxMessageSize,
        Duration keepAlive,
        Duration peerTimeout,
        boolean keepConnectionOnCancel,
        @Nullable ProtectionDomain protectionDomain) {
    public enum Receiving {
        ON_DEMAND,
        BUFFERED,
        SHARED,
        OWN
    }
}
