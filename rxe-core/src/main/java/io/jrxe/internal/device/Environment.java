package io.jrxe.internal.device;

import io.jrxe.internal.Internals;
import io.jrxe.internal.host.HostNetwork;
import io.jrxe.internal.host.SystemHostNetwork;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.runtime.SystemScheduler;
import io.jrxe.internal.spi.Link;
import java.security.SecureRandom;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** All that a stack knows of the world outside it. The stack closes the scheduler. */
public record Environment(Scheduler scheduler, RandomGenerator random, HostNetwork host, Link.Factory links) {
    public static Environment system() {
        return new Environment(new SystemScheduler(), new SecureRandom(), new SystemHostNetwork(), new SocketLinks());
    }

    /** Makes the next stack of an {@code Rxe.Builder} run here, and returns the builder. */
    public <B> B install(B builder) {
        Internals.of(builder, Choice.class).next = this;
        return builder;
    }

    /** A builder's choice of environment, which serves one stack. */
    public static final class Choice {
        private @Nullable Environment next;

        public Environment take() {
            Environment chosen = next == null ? system() : next;
            next = null;
            return chosen;
        }
    }
}
