package io.jrxe.testing;

import io.jrxe.verbs.Access;
import io.jrxe.verbs.Mtu;
import java.time.Duration;

/** What both ends of a connection agree on. A test changes the fields that matter to it. */
public final class QpSetup {
    public Mtu mtu = Mtu.MTU_256;
    public int psn = 100;
    public int timeout = 14;
    public int retries = 7;
    public int rnrRetries = 7;
    public int rnrTimer = 12;
    public int reads = 4;
    public Access[] access = Side.EVERY_RIGHT.toArray(Access[]::new);

    public Duration ackTimeout() {
        return Duration.ofNanos(4096L << timeout);
    }
}
