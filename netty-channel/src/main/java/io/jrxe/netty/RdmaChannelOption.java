package io.jrxe.netty;

import io.jrxe.internal.channel.StreamConfig;
import io.netty.channel.ChannelOption;

/** The options that an {@link RdmaSocketChannel} has beyond those of a socket. */
public final class RdmaChannelOption {
    /**
     * How long the peer may leave a packet unacknowledged before the connection fails, at least 10. The default is 30,000.
     * An idle connection sends a keepalive after each third of this time.
     */
    public static final ChannelOption<Integer> PEER_TIMEOUT_MILLIS = StreamConfig.PEER_TIMEOUT_MILLIS;

    /** The UDP port of the server's device, for a jrxe server that has chosen one other than 4791. Set it before the connect. */
    public static final ChannelOption<Integer> PEER_UDP_PORT = StreamConfig.PEER_UDP_PORT;

    private RdmaChannelOption() {}
}
