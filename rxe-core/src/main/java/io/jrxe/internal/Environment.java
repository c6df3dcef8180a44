package io.jrxe.internal;

import io.jrxe.internal.host.HostNetwork;
import io.jrxe.internal.host.SystemHostNetwork;
import io.jrxe.internal.link.Link;
import io.jrxe.internal.link.SocketLinks;
import io.jrxe.internal.work.Scheduler;
import io.jrxe.internal.work.SystemScheduler;
import java.security.SecureRandom;
import java.util.random.RandomGenerator;

/** All that a stack knows of the world outside it. The stack closes the scheduler. */
public record Environment(Scheduler scheduler, RandomGenerator random, HostNetwork host, Link.Factory links) {
    public static Environment system() {
        return new Environment(new SystemScheduler(), new SecureRandom(), new SystemHostNetwork(), new SocketLinks());
    }

    public Environment withHost(HostNetwork newHost) {
        return new Environment(scheduler, random, newHost, links);
    }
}
