package io.jrxe.bench.calls;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ReflectiveChannelFactory;
import io.netty.channel.ServerChannel;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.EpollIoHandler;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Netty as it comes, with one epoll loop. A caller writes, and waits until the loop has counted a reply's bytes. */
@SuppressWarnings("FutureReturnValueIgnored") // A write that fails shows as a reply that never comes.
public final class OnNetty implements Transport {
    private final EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
    private final Load load;
    private final ChannelFactory<? extends ServerChannel> servers;
    private final ChannelFactory<? extends Channel> clients;
    private final ByteBuf request;

    OnNetty(Load load, Class<? extends ServerChannel> serverType, Class<? extends Channel> clientType) {
        this(load, new ReflectiveChannelFactory<>(serverType), new ReflectiveChannelFactory<>(clientType));
    }

    public OnNetty(
            Load load, ChannelFactory<? extends ServerChannel> servers, ChannelFactory<? extends Channel> clients) {
        this.load = load;
        this.servers = servers;
        this.clients = clients;
        request = constant(load.newRequest());
    }

    @Override
    public void serve() throws InterruptedException {
        ByteBuf reply = constant(load.newReply());
        serve(loop, () -> new Counter(request.capacity(), context -> context.write(reply.duplicate())));
    }

    void serve(EventLoopGroup workers, Supplier<ChannelHandler> handlers) throws InterruptedException {
        new ServerBootstrap()
                .group(loop, workers)
                .channelFactory(servers)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel client) {
                        client.pipeline().addLast(handlers.get());
                    }
                })
                .bind(SERVER)
                .sync();
    }

    @Override
    public Connection connect() throws InterruptedException {
        Semaphore replies = new Semaphore(0);
        Channel server = connect(loop, new Counter(load.bytes(), context -> replies.release()));
        for (int i = 1; i < load.inFlight(); i++) {
            server.writeAndFlush(request.duplicate());
        }
        return () -> {
            server.writeAndFlush(request.duplicate());
            if (!replies.tryAcquire(1, TimeUnit.MINUTES)) {
                throw new IOException("no reply");
            }
        };
    }

    Channel connect(EventLoopGroup on, ChannelHandler handler) throws InterruptedException {
        return new Bootstrap()
                .group(on)
                .channelFactory(clients)
                .handler(handler)
                .connect(SERVER)
                .sync()
                .channel();
    }

    public void shutDown() throws InterruptedException {
        loop.shutdownGracefully(0, 1, TimeUnit.SECONDS).sync();
    }

    static ByteBuf constant(ByteBuffer bytes) {
        return Unpooled.unreleasableBuffer(Unpooled.wrappedBuffer(bytes));
    }

    /** Acts once for every {@code size} bytes that arrive. */
    static final class Counter extends SimpleChannelInboundHandler<ByteBuf> {
        private final int size;
        private final Consumer<ChannelHandlerContext> onMessage;
        private int arrived;

        Counter(int size, Consumer<ChannelHandlerContext> onMessage) {
            super(ByteBuf.class);
            this.size = size;
            this.onMessage = onMessage;
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
            for (arrived += bytes.readableBytes(); arrived >= size; arrived -= size) {
                onMessage.accept(context);
            }
        }

        @Override
        public void channelReadComplete(ChannelHandlerContext context) {
            context.flush();
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            Threads.fail(cause);
        }
    }
}
