package io.jrxe.internal.channel;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.RecvByteBufAllocator;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.UnresolvedAddressException;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A channel's {@code Unsafe}, with a bind that finishes later. A bind may open a device, which must not hold up an event
 * loop, and {@code AbstractChannel}'s own is final and expects its result at once.
 */
public final class AsyncBind implements Channel.Unsafe {
    private final Channel channel;
    private final Channel.Unsafe unsafe;
    private final Function<InetSocketAddress, CompletableFuture<InetSocketAddress>> binder;

    /** The channel's {@code doBind} is then called with the address that the binder got. */
    public AsyncBind(
            Channel channel,
            Channel.Unsafe unsafe,
            Function<InetSocketAddress, CompletableFuture<InetSocketAddress>> binder) {
        this.channel = channel;
        this.unsafe = unsafe;
        this.binder = binder;
    }

    /** Refuses an address as the JDK's channels do. */
    public static InetSocketAddress checked(SocketAddress address) {
        if (!(address instanceof InetSocketAddress inet)) {
            throw new UnsupportedAddressTypeException();
        } else if (inet.isUnresolved()) {
            throw new UnresolvedAddressException();
        }
        return inet;
    }

    @Override
    public void bind(SocketAddress local, ChannelPromise promise) {
        if (!promise.setUncancellable()) {
            return;
        }
        if (!channel.isOpen()) {
            promise.tryFailure(new ClosedChannelException());
            return;
        }
        var unused = binder.apply(checked(local)).whenComplete((bound, failure) -> {
            try {
                channel.eventLoop().execute(() -> finish(bound, failure, promise));
            } catch (RejectedExecutionException loopEnded) {
                promise.tryFailure(loopEnded);
            }
        });
    }

    private void finish(InetSocketAddress bound, @Nullable Throwable failure, ChannelPromise promise) {
        if (failure == null) {
            unsafe.bind(bound, promise);
        } else {
            promise.tryFailure(failure);
        }
    }

    @Override
    @SuppressWarnings("deprecation")
    public RecvByteBufAllocator.Handle recvBufAllocHandle() {
        return unsafe.recvBufAllocHandle();
    }

    @Override
    public SocketAddress localAddress() {
        return unsafe.localAddress();
    }

    @Override
    public SocketAddress remoteAddress() {
        return unsafe.remoteAddress();
    }

    @Override
    public void register(EventLoop loop, ChannelPromise promise) {
        unsafe.register(loop, promise);
    }

    @Override
    public void connect(SocketAddress remote, @Nullable SocketAddress local, ChannelPromise promise) {
        unsafe.connect(remote, local, promise);
    }

    @Override
    public void disconnect(ChannelPromise promise) {
        unsafe.disconnect(promise);
    }

    @Override
    public void close(ChannelPromise promise) {
        unsafe.close(promise);
    }

    @Override
    public void closeForcibly() {
        unsafe.closeForcibly();
    }

    @Override
    public void deregister(ChannelPromise promise) {
        unsafe.deregister(promise);
    }

    @Override
    public void beginRead() {
        unsafe.beginRead();
    }

    @Override
    public void write(Object message, ChannelPromise promise) {
        unsafe.write(message, promise);
    }

    @Override
    public void flush() {
        unsafe.flush();
    }

    @Override
    public ChannelPromise voidPromise() {
        return unsafe.voidPromise();
    }

    @Override
    public ChannelOutboundBuffer outboundBuffer() {
        return unsafe.outboundBuffer();
    }
}
