package io.jrxe.internal.device;

import io.jrxe.internal.host.HostNetwork;
import io.jrxe.internal.host.SystemHostNetwork;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.runtime.SystemScheduler;
import io.jrxe.internal.spi.Link;
import java.security.SecureRandom;
import java.util.random.RandomGenerator;

/** All that a stack knows of the world outside it. The stack closes the scheduler. */
public record Environment(Scheduler scheduler, RandomGenerator random, HostNetwork host, Link.Factory links) {
    public static Environment system() {
        return new Environment(new SystemScheduler(), new SecureRandom(), new SystemHostNetwork(), new SocketLinks());
    }
}
