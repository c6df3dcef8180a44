package io.jrxe.netty;

import io.jrxe.cma.ConnectionManager;
import io.jrxe.internal.channel.AsyncBind;
import io.jrxe.internal.channel.ListenerConfig;
import io.jrxe.internal.channel.LoopShutdownHook;
import io.jrxe.internal.channel.ReadInterest;
import io.jrxe.internal.rsocket.Rsocket;
import io.jrxe.internal.rsocket.RsocketListener;
import io.jrxe.internal.rsocket.RsocketOptions;
import io.jrxe.internal.rsocket.RsocketStack;
import io.jrxe.internal.rsocket.SharedStack;
import io.netty.channel.AbstractServerChannel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.ServerSocketChannelConfig;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Accepts {@link RdmaSocketChannel}s, and the clients of Linux's rsocket ({@code rlisten}, {@code raccept}). It works on
 * any event loop, and is as thread safe as any channel.
 *
 * <pre>{@code
 * new ServerBootstrap().group(group).channel(RdmaServerSocketChannel.class).childHandler(handler).bind(7471);
 * }</pre>
 *
 * <p>It takes the UDP port that has its number, and leaves the TCP port free. A bind fails with {@link
 * java.net.BindException} if that port is taken, or if the address is not this host's.
 */
public final class RdmaServerSocketChannel extends AbstractServerChannel implements ServerSocketChannel {
    private static final ChannelMetadata METADATA = new ChannelMetadata(false, 16);

    private final RsocketStack stack;
    private final RsocketListener listener;
    private final ReadInterest interest = new ReadInterest(this);
    private final ListenerConfig config;
    private final LoopShutdownHook shutdownHook = new LoopShutdownHook(this);
    private final AtomicBoolean readScheduled = new AtomicBoolean();
    /** The superclass's constructor asks for it, before any initializer here has run. */
    private @Nullable Unsafe asyncBind;

    private volatile @Nullable InetSocketAddress bound;
    private volatile boolean open = true;

    /** Makes a channel on the shared stack; see {@link RdmaSocketChannel#RdmaSocketChannel()}. */
    public RdmaServerSocketChannel() {
        this(SharedStack.INSTANCE);
    }

    private RdmaServerSocketChannel(RsocketStack stack) {
        this.stack = stack;
        RsocketOptions options = new RsocketOptions();
        listener = new RsocketListener(stack, options, this::scheduleRead);
        config = new ListenerConfig(this, options, interest);
    }

    /** Makes channels on your own stack, for {@code ServerBootstrap.channelFactory}. Closing the stack closes them. */
    public static ChannelFactory<RdmaServerSocketChannel> factory(ConnectionManager manager) {
        RsocketStack stack = RsocketStack.of(manager);
        return () -> new RdmaServerSocketChannel(stack);
    }

    @Override
    public ServerSocketChannelConfig config() {
        return config;
    }

    @Override
    public ChannelMetadata metadata() {
        return METADATA;
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    @Override
    public boolean isActive() {
        return open && bound != null;
    }

    @Override
    public @Nullable InetSocketAddress localAddress() {
        return bound;
    }

    @Override
    public @Nullable InetSocketAddress remoteAddress() {
        return null;
    }

    @Override
    public Unsafe unsafe() {
        if (asyncBind == null) {
            asyncBind = new AsyncBind(this, super.unsafe(), local -> listener.bind(local));
        }
        return asyncBind;
    }

    @Override
    protected @Nullable SocketAddress localAddress0() {
        return bound;
    }

    @Override
    protected boolean isCompatible(EventLoop loop) {
        return true;
    }

    @Override
    protected void doRegister(ChannelPromise promise) {
        shutdownHook.add();
        stack.onLoop(eventLoop());
        promise.setSuccess();
    }

    @Override
    protected void doDeregister() {
        shutdownHook.remove();
    }

    @Override
    protected void doBind(SocketAddress local) {
        bound = (InetSocketAddress) local;
    }

    @Override
    protected void doBeginRead() {
        interest.onBeginRead();
        if (listener.hasAccepted() || listener.failure() != null) {
            scheduleRead();
        }
    }

    @Override
    protected void doClose() {
        open = false;
        listener.close();
    }

    private void scheduleRead() {
        try {
            if (isRegistered() && !readScheduled.getAndSet(true)) {
                eventLoop().execute(this::deliver);
            }
        } catch (RejectedExecutionException | OutOfMemoryError e) {
            readScheduled.set(false); // the loop has ended, or it or the heap is full, and the next client tries again
        }
    }

    @SuppressWarnings("deprecation") // the type of the handle that Netty gives
    private void deliver() {
        readScheduled.set(false);
        if (!open || !isRegistered()) {
            return;
        } else if (!eventLoop().inEventLoop()) {
            scheduleRead(); // it has moved to another loop
            return;
        }
        IOException failure = listener.failure();
        if (failure != null) {
            pipeline().fireExceptionCaught(failure);
            unsafe().close(unsafe().voidPromise());
        } else if (interest.wantsRead() && listener.hasAccepted()) {
            RecvByteBufAllocator.Handle handle = unsafe().recvBufAllocHandle();
            handle.reset(config);
            for (Rsocket next = listener.take();
                    next != null;
                    next = handle.continueReading() ? listener.take() : null) {
                handle.incMessagesRead(1);
                interest.satisfy();
                pipeline().fireChannelRead(new RdmaSocketChannel(this, stack, next));
            }
            handle.readComplete();
            pipeline().fireChannelReadComplete();
            if (interest.wantsRead() && listener.hasAccepted()) {
                scheduleRead();
            }
        }
    }
}
