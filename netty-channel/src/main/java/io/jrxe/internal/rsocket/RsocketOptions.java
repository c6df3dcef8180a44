package io.jrxe.internal.rsocket;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.internal.Checks;
import io.jrxe.internal.cma.IdOptions;
import io.jrxe.internal.wire.PacketLayout;
import io.netty.util.NetUtil;

/** An rsocket's settings, which its channel's config changes from any thread. */
public final class RsocketOptions {
    /** A buffer size that follows the traffic. */
    public static final int AUTOMATIC = 0;

    public static final int MIN_BUFFER_BYTES = 4 << 10;
    public static final int MAX_BUFFER_BYTES = 256 << 20;
    public static final int MAX_AUTOMATIC_BYTES = 4 << 20;

    public volatile int sendBuffer = AUTOMATIC;
    public volatile int receiveBuffer = AUTOMATIC;
    public volatile int peerTimeoutMs = (int) IdOptions.PEER_TIMEOUT.toMillis();
    public volatile int peerUdpPort = PacketLayout.ROCE_PORT;
    public volatile int typeOfService;
    public volatile boolean reuseAddress;
    /** Of a listener: how many connections may wait for its reader. */
    public volatile int backlog = NetUtil.SOMAXCONN;

    /** Brings a size that a user asks for into range, as Linux does for a socket. */
    public static int bufferSize(String name, int bytes) {
        return Math.max(MIN_BUFFER_BYTES, Math.min(MAX_BUFFER_BYTES, Checks.range(name, bytes, 1, Integer.MAX_VALUE)));
    }

    /** What a connection inherits from its listener. */
    RsocketOptions forAccepted() {
        RsocketOptions accepted = new RsocketOptions();
        accepted.receiveBuffer = receiveBuffer;
        return accepted;
    }

    long peerTimeoutNs() {
        return MILLISECONDS.toNanos(peerTimeoutMs);
    }
}
