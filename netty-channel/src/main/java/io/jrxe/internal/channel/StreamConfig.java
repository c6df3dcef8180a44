package io.jrxe.internal.channel;

import io.jrxe.internal.Checks;
import io.jrxe.internal.rsocket.RsocketOptions;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.MessageSizeEstimator;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.SocketChannelConfig;
import java.util.List;

/**
 * The options of a connection. {@code TCP_NODELAY} and {@code SO_KEEPALIVE} are only remembered: a flush never waits for
 * an ACK, and without keepalives a dead process would go unnoticed.
 */
public final class StreamConfig extends TableConfig<StreamConfig> implements SocketChannelConfig {
    public static final ChannelOption<Integer> PEER_TIMEOUT_MILLIS = ChannelOption.valueOf("RDMA_PEER_TIMEOUT_MILLIS");
    public static final ChannelOption<Integer> PEER_UDP_PORT = ChannelOption.valueOf("RDMA_PEER_UDP_PORT");

    private static final List<Row<StreamConfig, ?>> TABLE = List.of(
            new Row<>(ChannelOption.SO_RCVBUF, StreamConfig::getReceiveBufferSize, StreamConfig::setReceiveBufferSize),
            new Row<>(ChannelOption.SO_SNDBUF, StreamConfig::getSendBufferSize, StreamConfig::setSendBufferSize),
            new Row<>(ChannelOption.TCP_NODELAY, StreamConfig::isTcpNoDelay, StreamConfig::setTcpNoDelay),
            new Row<>(ChannelOption.SO_KEEPALIVE, StreamConfig::isKeepAlive, StreamConfig::setKeepAlive),
            new Row<>(ChannelOption.SO_REUSEADDR, StreamConfig::isReuseAddress, StreamConfig::setReuseAddress),
            new Row<>(ChannelOption.SO_LINGER, StreamConfig::getSoLinger, StreamConfig::setSoLinger),
            new Row<>(ChannelOption.IP_TOS, StreamConfig::getTrafficClass, StreamConfig::setTrafficClass),
            new Row<>(
                    ChannelOption.ALLOW_HALF_CLOSURE,
                    StreamConfig::isAllowHalfClosure,
                    StreamConfig::setAllowHalfClosure),
            new Row<>(PEER_TIMEOUT_MILLIS, config -> config.options.peerTimeoutMs, StreamConfig::setPeerTimeout),
            new Row<>(PEER_UDP_PORT, config -> config.options.peerUdpPort, StreamConfig::setPeerUdpPort));

    private volatile boolean noDelay = true;
    private volatile boolean keepAlive = true;
    private volatile boolean allowHalfClosure;
    private volatile int lingerSeconds = -1;

    public StreamConfig(Channel channel, RsocketOptions options, ReadInterest interest) {
        super(channel, new AdaptiveRecvByteBufAllocator(), TABLE, options, interest);
    }

    @Override
    StreamConfig self() {
        return this;
    }

    private void setPeerTimeout(int millis) {
        options.peerTimeoutMs = Checks.range(PEER_TIMEOUT_MILLIS.name(), millis, 10, Integer.MAX_VALUE);
    }

    private void setPeerUdpPort(int port) {
        options.peerUdpPort = Checks.range(PEER_UDP_PORT.name(), port, 1, 65535);
    }

    @Override
    public boolean isTcpNoDelay() {
        return noDelay;
    }

    @Override
    public SocketChannelConfig setTcpNoDelay(boolean value) {
        noDelay = value;
        return this;
    }

    @Override
    public boolean isKeepAlive() {
        return keepAlive;
    }

    @Override
    public SocketChannelConfig setKeepAlive(boolean value) {
        keepAlive = value;
        return this;
    }

    @Override
    public boolean isAllowHalfClosure() {
        return allowHalfClosure;
    }

    @Override
    public SocketChannelConfig setAllowHalfClosure(boolean value) {
        allowHalfClosure = value;
        return this;
    }

    @Override
    public int getSoLinger() {
        return lingerSeconds;
    }

    @Override
    public SocketChannelConfig setSoLinger(int value) {
        lingerSeconds = Math.max(-1, value);
        return this;
    }

    @Override
    public int getTrafficClass() {
        return options.typeOfService;
    }

    @Override
    public SocketChannelConfig setTrafficClass(int value) {
        options.typeOfService = Checks.range("IP_TOS", value, 0, 255);
        return this;
    }

    @Override
    public int getSendBufferSize() {
        return shown(options.sendBuffer);
    }

    @Override
    public SocketChannelConfig setSendBufferSize(int value) {
        options.sendBuffer = RsocketOptions.bufferSize("SO_SNDBUF", value);
        return this;
    }

    @Override
    public int getReceiveBufferSize() {
        return shown(options.receiveBuffer);
    }

    @Override
    public SocketChannelConfig setReceiveBufferSize(int value) {
        options.receiveBuffer = RsocketOptions.bufferSize("SO_RCVBUF", value);
        return this;
    }

    @Override
    public boolean isReuseAddress() {
        return options.reuseAddress;
    }

    @Override
    public SocketChannelConfig setReuseAddress(boolean value) {
        options.reuseAddress = value;
        return this;
    }

    @Override
    public SocketChannelConfig setPerformancePreferences(int connectionTime, int latency, int bandwidth) {
        return this;
    }

    @Override
    public SocketChannelConfig setConnectTimeoutMillis(int millis) {
        super.setConnectTimeoutMillis(millis);
        return this;
    }

    @Override
    @Deprecated
    public SocketChannelConfig setMaxMessagesPerRead(int count) {
        super.setMaxMessagesPerRead(count);
        return this;
    }

    @Override
    public SocketChannelConfig setWriteSpinCount(int count) {
        super.setWriteSpinCount(count);
        return this;
    }

    @Override
    public SocketChannelConfig setAllocator(ByteBufAllocator allocator) {
        super.setAllocator(allocator);
        return this;
    }

    @Override
    public SocketChannelConfig setRecvByteBufAllocator(RecvByteBufAllocator allocator) {
        super.setRecvByteBufAllocator(allocator);
        return this;
    }

    @Override
    public SocketChannelConfig setAutoRead(boolean autoRead) {
        super.setAutoRead(autoRead);
        return this;
    }

    @Override
    public SocketChannelConfig setMessageSizeEstimator(MessageSizeEstimator estimator) {
        super.setMessageSizeEstimator(estimator);
        return this;
    }

    @Override
    public SocketChannelConfig setWriteBufferWaterMark(WriteBufferWaterMark marks) {
        super.setWriteBufferWaterMark(marks);
        return this;
    }

    @Override
    public SocketChannelConfig setAutoClose(boolean autoClose) {
        super.setAutoClose(autoClose);
        return this;
    }
}
