package io.jrxe.internal.channel;

import io.jrxe.internal.Checks;
import io.jrxe.internal.rsocket.RsocketOptions;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.MessageSizeEstimator;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.ServerChannelRecvByteBufAllocator;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.ServerSocketChannelConfig;
import java.util.List;

/** The options of a server channel. */
public final class ListenerConfig extends TableConfig<ListenerConfig> implements ServerSocketChannelConfig {
    private static final List<Row<ListenerConfig, ?>> TABLE = List.of(
            new Row<>(
                    ChannelOption.SO_RCVBUF,
                    ListenerConfig::getReceiveBufferSize,
                    ListenerConfig::setReceiveBufferSize),
            new Row<>(ChannelOption.SO_REUSEADDR, ListenerConfig::isReuseAddress, ListenerConfig::setReuseAddress),
            new Row<>(ChannelOption.SO_BACKLOG, ListenerConfig::getBacklog, ListenerConfig::setBacklog));

    public ListenerConfig(Channel channel, RsocketOptions options, ReadInterest interest) {
        super(channel, new ServerChannelRecvByteBufAllocator(), TABLE, options, interest);
    }

    @Override
    ListenerConfig self() {
        return this;
    }

    @Override
    public int getBacklog() {
        return options.backlog;
    }

    @Override
    public ServerSocketChannelConfig setBacklog(int value) {
        options.backlog = Checks.range("SO_BACKLOG", value, 0, Integer.MAX_VALUE);
        return this;
    }

    @Override
    public int getReceiveBufferSize() {
        return shown(options.receiveBuffer);
    }

    @Override
    public ServerSocketChannelConfig setReceiveBufferSize(int value) {
        options.receiveBuffer = RsocketOptions.bufferSize("SO_RCVBUF", value);
        return this;
    }

    @Override
    public boolean isReuseAddress() {
        return options.reuseAddress;
    }

    @Override
    public ServerSocketChannelConfig setReuseAddress(boolean value) {
        options.reuseAddress = value;
        return this;
    }

    @Override
    public ServerSocketChannelConfig setPerformancePreferences(int connectionTime, int latency, int bandwidth) {
        return this;
    }

    @Override
    public ServerSocketChannelConfig setConnectTimeoutMillis(int millis) {
        super.setConnectTimeoutMillis(millis);
        return this;
    }

    @Override
    @Deprecated
    public ServerSocketChannelConfig setMaxMessagesPerRead(int count) {
        super.setMaxMessagesPerRead(count);
        return this;
    }

    @Override
    public ServerSocketChannelConfig setWriteSpinCount(int count) {
        super.setWriteSpinCount(count);
        return this;
    }

    @Override
    public ServerSocketChannelConfig setAllocator(ByteBufAllocator allocator) {
        super.setAllocator(allocator);
        return this;
    }

    @Override
    public ServerSocketChannelConfig setRecvByteBufAllocator(RecvByteBufAllocator allocator) {
        super.setRecvByteBufAllocator(allocator);
        return this;
    }

    @Override
    public ServerSocketChannelConfig setAutoRead(boolean autoRead) {
        super.setAutoRead(autoRead);
        return this;
    }

    @Override
    public ServerSocketChannelConfig setMessageSizeEstimator(MessageSizeEstimator estimator) {
        super.setMessageSizeEstimator(estimator);
        return this;
    }

    @Override
    public ServerSocketChannelConfig setWriteBufferWaterMark(WriteBufferWaterMark marks) {
        super.setWriteBufferWaterMark(marks);
        return this;
    }

    @Override
    public ServerSocketChannelConfig setWriteBufferHighWaterMark(int bytes) {
        super.setWriteBufferHighWaterMark(bytes);
        return this;
    }

    @Override
    public ServerSocketChannelConfig setWriteBufferLowWaterMark(int bytes) {
        super.setWriteBufferLowWaterMark(bytes);
        return this;
    }
}
