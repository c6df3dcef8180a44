package io.jrxe.ucma;

import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.internal.Checks;
import io.jrxe.internal.endpoint.EndpointConfig;
import io.jrxe.internal.endpoint.EndpointConfig.Receiving;
import io.jrxe.verbs.ProtectionDomain;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** How an {@link Endpoint} is made ({@code ibv_qp_init_attr} for {@code rdma_create_ep}). Immutable. */
public final class EndpointOptions {
    private static final Duration DAY = Duration.ofDays(1);

    private final Builder values;

    private EndpointOptions(Builder values) {
        this.values = values;
    }

    /** The defaults. */
    public static EndpointOptions defaults() {
        return builder().build();
    }

    /** A builder that starts from the defaults. */
    public static Builder builder() {
        return new Builder();
    }

    /** A builder that starts from these options. */
    public Builder toBuilder() {
        return values.copy();
    }

    EndpointConfig config() {
        return new EndpointConfig(
                values.sendDepth,
                values.receiving,
                values.receiveDepth,
                values.maxMessageSize,
                values.keepAlive,
                values.peerTimeout,
                values.keepConnectionOnCancel,
                values.protectionDomain);
    }

    int backlog() {
        return values.backlog;
    }

    ConnectParameters parameters(byte[] privateData) {
        return privateData.length == 0 ? values.parameters : values.parameters.withPrivateData(privateData);
    }

    @Nullable
    ProtectionDomain protectionDomain() {
        return values.protectionDomain;
    }

    @Nullable
    Executor executor() {
        return values.executor;
    }

    void configure(CmId id) {
        values.configure.accept(id);
    }

    /** Builds {@link EndpointOptions}. A value out of range throws {@link IllegalArgumentException}. Not thread safe. */
    public static final class Builder {
        private int sendDepth = 64;
        private Receiving receiving = Receiving.ON_DEMAND;
        private int receiveDepth = 1;
        private int maxMessageSize = 1;
        private int backlog = 1024;
        private Duration keepAlive = Duration.ofSeconds(10);
        private Duration peerTimeout = Duration.ZERO;
        private boolean keepConnectionOnCancel;
        private ConnectParameters parameters = ConnectParameters.defaults();
        private @Nullable ProtectionDomain protectionDomain;
        private @Nullable Executor executor;
        private Consumer<CmId> configure = id -> {};

        private Builder() {}

        /** How many requests may be in flight; further ones wait for their turn. The default is 64. */
        public Builder sendDepth(int requests) {
            sendDepth = positive("send depth", requests);
            return this;
        }

        /**
         * Gives each endpoint {@code count} receive buffers of {@code size} bytes. A peer that sends more unread
         * messages than {@code count} waits; one that sends a longer message ends the connection. By default an
         * endpoint has no buffers, and takes memory as messages of up to 16 MiB arrive.
         */
        public Builder receiveBuffers(int count, int size) {
            return receiving(Receiving.BUFFERED, count, size);
        }

        /**
         * Like {@link #receiveBuffers}, but all endpoints of a device with the same {@link #protectionDomain} option,
         * {@code count} and {@code size} draw on one shared receive queue. An unread message holds its buffer until its
         * endpoint ends, so one
         * endpoint that nobody reads can make all the others' peers wait.
         */
        public Builder sharedReceiveBuffers(int count, int size) {
            return receiving(Receiving.SHARED, count, size);
        }

        /** Gives an endpoint no buffers: you post receives on your own memory, and up to {@code depth} are in place. */
        public Builder ownReceives(int depth) {
            return receiving(Receiving.OWN, depth, 1);
        }

        /** How many requests a listener keeps until they are taken; further ones are rejected. The default is 1024. */
        public Builder backlog(int requests) {
            backlog = positive("backlog", requests);
            return this;
        }

        /**
         * How often an idle endpoint checks, with an empty WRITE, that its peer is still there. The default is 10
         * seconds; zero turns the check off. The peer's application takes no part.
         */
        public Builder keepAlive(Duration interval) {
            if (interval.isNegative() || interval.compareTo(DAY) > 0) {
                throw new IllegalArgumentException("The keepalive interval " + interval + " is not from 0 to a day");
            }
            keepAlive = interval;
            return this;
        }

        /**
         * How long the peer may leave a request unacknowledged before the connection ends as {@code UNREACHABLE}, from a
         * millisecond to a day. Make it longer than the peer's longest pause, such as a garbage collection. It holds for
         * this end alone. Without it the peer gets 30 seconds, unless an ACK timeout or a retry count was chosen, which then decide.
         */
        public Builder peerTimeout(Duration timeout) {
            if (timeout.compareTo(Duration.ofMillis(1)) < 0 || timeout.compareTo(DAY) > 0) {
                throw new IllegalArgumentException(
                        "The peer timeout " + timeout + " is not from a millisecond to a day");
            }
            peerTimeout = timeout;
            return this;
        }

        /**
         * Whether the connection outlives a timeout, an interrupt or a cancel of a request that has started. By default
         * it does not. With this, the buffer is free at once and the request goes on unseen, with a copy on the heap: so
         * the peer may still carry it out, and later requests stay behind it. If the heap has no room for the copy, the
         * connection ends after all. A posted receive is taken back, unless its message has begun to arrive, and then
         * the cancel fails.
         */
        public Builder keepConnectionOnCancel(boolean keep) {
            keepConnectionOnCancel = keep;
            return this;
        }

        /** The read depths, retry counts and private data with which to connect or accept. */
        public Builder parameters(ConnectParameters parameters) {
            this.parameters = parameters;
            return this;
        }

        /**
         * A protection domain on the connection's device, for endpoints whose peers are all to reach its regions. By
         * default each listener has its own, and so has each server that you connect to. Yours stays yours to close, after
         * its endpoints.
         */
        public Builder protectionDomain(ProtectionDomain domain) {
            protectionDomain = domain;
            return this;
        }

        /**
         * Where futures complete, and so where their callbacks run. The default is a small pool of daemon threads,
         * with up to 256 more while callbacks wait for endpoints or their futures. An executor that runs tasks on the
         * calling thread is fastest, but then no callback may block or close anything. The same holds if the executor
         * rejects a task, which then runs on the calling thread.
         */
        public Builder executor(Executor executor) {
            this.executor = executor;
            return this;
        }

        /**
         * Sets options on the id of a connection or a listener before its first use, such as {@link
         * CmId#setPeerUdpPort} or {@link CmId#setAckTimeout}. A client may also {@linkplain CmId#bind bind} it.
         */
        public Builder configureId(Consumer<CmId> configure) {
            this.configure = configure;
            return this;
        }

        /** The options as they now stand. */
        public EndpointOptions build() {
            return new EndpointOptions(copy());
        }

        private Builder receiving(Receiving kind, int count, int size) {
            if ((long) positive("receive count", count) * positive("receive size", size) > Integer.MAX_VALUE / 2) {
                throw new IllegalArgumentException(count + " receive buffers of " + size + " bytes reach 1 GiB");
            }
            receiving = kind;
            receiveDepth = count;
            maxMessageSize = size;
            return this;
        }

        private Builder copy() {
            Builder copy = new Builder()
                    .sendDepth(sendDepth)
                    .receiving(receiving, receiveDepth, maxMessageSize)
                    .backlog(backlog)
                    .keepAlive(keepAlive)
                    .parameters(parameters)
                    .configureId(configure);
            copy.protectionDomain = protectionDomain;
            copy.executor = executor;
            copy.peerTimeout = peerTimeout;
            copy.keepConnectionOnCancel = keepConnectionOnCancel;
            return copy;
        }

        private static int positive(String what, int value) {
            return Checks.range("The " + what, value, 1, Integer.MAX_VALUE);
        }
    }
}
