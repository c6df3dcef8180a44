package io.jrxe.netty;

import static java.util.Objects.requireNonNull;

import io.jrxe.cma.ConnectionManager;
import io.jrxe.internal.channel.AsyncBind;
import io.jrxe.internal.channel.Linger;
import io.jrxe.internal.channel.LoopShutdownHook;
import io.jrxe.internal.channel.ReadInterest;
import io.jrxe.internal.channel.StreamConfig;
import io.jrxe.internal.channel.StreamPump;
import io.jrxe.internal.channel.StreamReader;
import io.jrxe.internal.channel.StreamWriter;
import io.jrxe.internal.rsocket.Rsocket;
import io.jrxe.internal.rsocket.RsocketOptions;
import io.jrxe.internal.rsocket.RsocketSetup;
import io.jrxe.internal.rsocket.RsocketStack;
import io.jrxe.internal.rsocket.SharedStack;
import io.netty.channel.AbstractChannel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketChannelConfig;
import io.netty.util.concurrent.PromiseCombiner;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.nio.channels.NotYetConnectedException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A byte stream over RDMA, with the contract of Netty's TCP channels. Its peer is an {@link RdmaServerSocketChannel} or
 * Linux's rsocket ({@code rconnect}, {@code rsend}, {@code rrecv}). It works on any event loop, is fastest on an epoll
 * loop, and is as thread safe as any channel.
 *
 * <pre>{@code
 * new Bootstrap().group(group).channel(RdmaSocketChannel.class).handler(handler).connect("localhost", 7471);
 * }</pre>
 *
 * <p>It takes the usual socket options and {@link RdmaChannelOption}s, and fails with the exceptions of the JDK's sockets.
 */
public final class RdmaSocketChannel extends AbstractChannel implements SocketChannel {
    private static final ChannelMetadata METADATA = new ChannelMetadata(false, 16);

    private final RsocketSetup setup;
    private final ReadInterest interest = new ReadInterest(this);
    private final StreamReader reader = new StreamReader(this, interest);
    private final StreamWriter writer = new StreamWriter(super.unsafe().outboundBuffer());
    private final StreamConfig config;
    private final LoopShutdownHook shutdownHook = new LoopShutdownHook(this);
    /** The superclass's constructor asks for it, before any initializer here has run. */
    private @Nullable Unsafe asyncBind;

    private @Nullable ChannelPromise connectPromise;
    private @Nullable StreamPump pump;
    private @Nullable Linger closing;
    private volatile @Nullable Rsocket rsocket;
    private volatile @Nullable InetSocketAddress bound;
    private volatile boolean outputShutdown;
    private volatile boolean open = true;

    /**
     * Makes a channel on the stack that all such channels share. That stack starts with the first bind or connect, opens
     * devices as they are needed, and closes once the event loops of its channels have ended.
     */
    public RdmaSocketChannel() {
        this(null, SharedStack.INSTANCE, null);
    }

    RdmaSocketChannel(@Nullable RdmaServerSocketChannel parent, RsocketStack stack, @Nullable Rsocket accepted) {
        super(parent);
        RsocketOptions options = accepted == null ? new RsocketOptions() : accepted.options;
        rsocket = accepted;
        setup = new RsocketSetup(stack, options);
        config = new StreamConfig(this, options, interest);
    }

    /** Makes channels on your own stack, for {@code Bootstrap.channelFactory}. Closing the stack delivers what was
     * written, and then resets those that are still open. */
    public static ChannelFactory<RdmaSocketChannel> factory(ConnectionManager manager) {
        RsocketStack stack = RsocketStack.of(manager);
        return () -> new RdmaSocketChannel(null, stack, null);
    }

    @Override
    public @Nullable ServerSocketChannel parent() {
        return (ServerSocketChannel) super.parent();
    }

    @Override
    public SocketChannelConfig config() {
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
        return open && rsocket != null;
    }

    @Override
    public @Nullable InetSocketAddress localAddress() {
        Rsocket connected = rsocket;
        return connected == null ? bound : connected.localAddress;
    }

    @Override
    public @Nullable InetSocketAddress remoteAddress() {
        Rsocket connected = rsocket;
        return connected == null ? null : connected.remoteAddress;
    }

    @Override
    public boolean isInputShutdown() {
        return reader.isInputShutdown() || !isActive();
    }

    @Override
    public boolean isOutputShutdown() {
        return outputShutdown || !isActive();
    }

    @Override
    public boolean isShutdown() {
        return isInputShutdown() && isOutputShutdown();
    }

    @Override
    public ChannelFuture shutdownInput() {
        return shutdownInput(newPromise());
    }

    @Override
    public ChannelFuture shutdownInput(ChannelPromise promise) {
        return whileConnected(promise, connected -> {
            reader.onInputShutdown();
            connected.shutdownInput();
            promise.trySuccess();
        });
    }

    @Override
    public ChannelFuture shutdownOutput() {
        return shutdownOutput(newPromise());
    }

    @Override
    public ChannelFuture shutdownOutput(ChannelPromise promise) {
        return whileConnected(promise, connected -> endOutput(connected, promise));
    }

    @Override
    public ChannelFuture shutdown() {
        return shutdown(newPromise());
    }

    @Override
    public ChannelFuture shutdown(ChannelPromise promise) {
        return whileConnected(promise, connected -> {
            PromiseCombiner both = new PromiseCombiner(eventLoop());
            both.add(shutdownInput());
            if (!outputShutdown) {
                both.add(shutdownOutput());
            }
            both.finish(promise);
        });
    }

    @Override
    public Unsafe unsafe() {
        if (asyncBind == null) {
            asyncBind = new AsyncBind(this, super.unsafe(), this::startBind);
        }
        return asyncBind;
    }

    @Override
    protected AbstractUnsafe newUnsafe() {
        return new SocketUnsafe();
    }

    @Override
    protected @Nullable SocketAddress localAddress0() {
        return localAddress();
    }

    @Override
    protected @Nullable SocketAddress remoteAddress0() {
        return remoteAddress();
    }

    @Override
    protected boolean isCompatible(EventLoop loop) {
        return true;
    }

    @Override
    protected void doRegister(ChannelPromise promise) {
        shutdownHook.add();
        setup.stack.onLoop(eventLoop());
        startPump();
        promise.setSuccess();
    }

    @Override
    protected void doDeregister() {
        shutdownHook.remove();
        stopPump();
    }

    @Override
    protected void doBind(SocketAddress local) {
        bound = (InetSocketAddress) local;
    }

    @Override
    protected void doBeginRead() {
        interest.onBeginRead();
        continueReading();
    }

    @Override
    protected Object filterOutboundMessage(Object message) {
        return StreamWriter.check(message);
    }

    @Override
    protected void doWrite(ChannelOutboundBuffer outbound) throws IOException {
        Rsocket connected = requireNonNull(rsocket);
        boolean again;
        try {
            again = writer.write(connected, config.getWriteSpinCount());
        } catch (IOException e) {
            if (!config.isAutoClose()) {
                throw e; // Netty then shuts down only the output
            } else if (connected.reader.hasBytes() && interest.wantsRead()) {
                return; // a listener may close, so the failure waits for the reader
            }
            again = writer.failFlushed(e);
            reader.closeAtEnd();
            continueReading();
        }
        if (again && pump != null) {
            pump.wake();
        }
    }

    @Override
    protected void doShutdownOutput() {
        outputShutdown = true;
        requireNonNull(rsocket).shutdownOutput();
    }

    @Override
    protected void doDisconnect() throws IOException {
        doClose();
    }

    @Override
    protected void doClose() throws IOException {
        open = false;
        stopPump();
        Rsocket connected = rsocket;
        if (connected == null) {
            setup.cancel();
        } else if (config.getSoLinger() == 0) {
            connected.reset();
        } else {
            connected.close();
        }
        if (connectPromise != null) {
            connectPromise.tryFailure(new ClosedChannelException());
        }
        IOException undelivered = closing == null ? null : closing.failure();
        if (undelivered != null) {
            throw undelivered;
        }
    }

    private SocketUnsafe socketUnsafe() {
        return (SocketUnsafe) super.unsafe();
    }

    private CompletableFuture<InetSocketAddress> startBind(InetSocketAddress local) {
        return rsocket == null && bound == null
                ? setup.bind(local)
                : CompletableFuture.failedFuture(new AlreadyBoundException());
    }

    private ChannelFuture whileConnected(ChannelPromise promise, Consumer<Rsocket> action) {
        Rsocket connected = rsocket;
        if (!eventLoop().inEventLoop()) {
            eventLoop().execute(() -> {
                var unused = whileConnected(promise, action);
            });
        } else if (open && connected != null) {
            action.accept(connected);
        } else {
            promise.tryFailure(open ? new NotYetConnectedException() : new ClosedChannelException());
        }
        return promise;
    }

    private void endOutput(Rsocket connected, ChannelPromise promise) {
        if (outputShutdown || closing != null) {
            promise.tryFailure(new ClosedChannelException());
        } else if (promise.setUncancellable()) {
            writer.finish(connected);
            doShutdownOutput();
            if (!connected.isDraining()) {
                socketUnsafe().shutdownOutput(promise);
                return;
            }
            Linger linger = new Linger(connected, writer, eventLoop(), 0);
            linger.execute(() -> {
                socketUnsafe().shutdownOutput(newPromise());
                IOException undelivered = linger.failure();
                var unused = undelivered == null ? promise.trySuccess() : promise.tryFailure(undelivered);
            });
        }
    }

    private void startPump() {
        Rsocket connected = rsocket;
        if (connected != null) {
            pump = new StreamPump(connected, eventLoop(), this::onReady);
        }
    }

    private void stopPump() {
        if (pump != null) {
            pump.stop();
        }
        pump = null;
    }

    private void onReady() {
        reader.read(requireNonNull(rsocket));
        socketUnsafe().resumeWriting();
        continueReading();
    }

    private void continueReading() {
        if (pump != null && reader.hasWork(requireNonNull(rsocket))) {
            pump.wake();
        }
    }

    private final class SocketUnsafe extends AbstractUnsafe {
        @Override
        public void connect(SocketAddress remote, @Nullable SocketAddress local, ChannelPromise promise) {
            if (promise.isDone() || !ensureOpen(promise)) {
                return;
            }
            if (rsocket != null || connectPromise != null) {
                promise.tryFailure(
                        rsocket != null ? new AlreadyConnectedException() : new ConnectionPendingException());
                return;
            }
            setup.connect(
                    AsyncBind.checked(remote),
                    local == null ? null : AsyncBind.checked(local),
                    config.getConnectTimeoutMillis(),
                    eventLoop());
            connectPromise = promise;
            if (!promise.isVoid()) {
                promise.addListener(done -> {
                    if (done.isCancelled()) {
                        close(voidPromise());
                    }
                });
            }
            var unused = setup.established.whenComplete(this::onSettled);
        }

        @Override
        protected @Nullable Executor prepareToClose() {
            Rsocket connected = rsocket;
            int seconds = config.getSoLinger();
            if (connected == null || seconds == 0) {
                return null;
            }
            writer.finish(connected);
            stopPump();
            connected.close();
            if (connected.isDraining() || (seconds > 0 && !eventLoop().isShuttingDown())) {
                closing = new Linger(connected, writer, eventLoop(), seconds);
                shutdownHook.afterClose(closing::onLoopShutdown);
            }
            return closing;
        }

        void resumeWriting() {
            flush0();
        }

        private void onSettled(@Nullable Rsocket connected, @Nullable Throwable failure) {
            try {
                eventLoop().execute(() -> finishConnect(connected, failure));
            } catch (RejectedExecutionException loopEnded) {
                Optional.ofNullable(connected).ifPresent(Rsocket::reset);
            }
        }

        private void finishConnect(@Nullable Rsocket connected, @Nullable Throwable failure) {
            ChannelPromise promise = requireNonNull(connectPromise);
            connectPromise = null;
            if (connected == null) {
                promise.tryFailure(requireNonNull(failure));
                close(voidPromise());
            } else if (!open) {
                connected.close();
            } else {
                rsocket = connected;
                if (isRegistered()) {
                    startPump();
                }
                boolean wanted = promise.isVoid() || promise.trySuccess();
                pipeline().fireChannelActive();
                if (!wanted) {
                    close(voidPromise());
                }
            }
        }
    }
}
