package io.jrxe.bench.rivals;

import io.jrxe.bench.run.Side;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.DefaultSelectStrategyFactory;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SelectStrategy;
import io.netty.channel.SelectStrategyFactory;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import java.io.IOException;
import java.util.List;

/**
 * Netty's TCP at its best: native epoll, busy-waiting, no Nagle, pooled direct buffers, no framing, no copy in Java,
 * and the whole application inside the event loop.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A write with the void promise reports to exceptionCaught.
public final class NettyTcp extends ChannelInboundHandlerAdapter {
    public static final List<String> JVM_OPTIONS = List.of(
            "-Dio.netty.leakDetection.level=disabled",
            "-Dio.netty.buffer.checkAccessible=false",
            "-Dio.netty.buffer.checkBounds=false");

    private static final int PORT = 18600;
    private static final int READ_BYTES = 64 << 10;

    private final Role role;
    private final int size;
    private final ByteBuf message;
    private int received;

    private NettyTcp(Role role) {
        this.role = role;
        size = role.workload().size();
        message = PooledByteBufAllocator.DEFAULT.directBuffer(size).writeZero(size);
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Role role = Role.parse(arguments);
        SelectStrategyFactory waiting = role.workload() == Workload.BLOCKING_PING_PONG
                ? DefaultSelectStrategyFactory.INSTANCE
                : () -> (selectNow, hasTasks) -> hasTasks ? selectNow.get() : SelectStrategy.BUSY_WAIT;
        EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory(0, waiting));
        NettyTcp handler = new NettyTcp(role);
        ChannelInitializer<EpollSocketChannel> setUp = new ChannelInitializer<>() {
            @Override
            protected void initChannel(EpollSocketChannel channel) {
                channel.config()
                        .setTcpNoDelay(true)
                        .setAllocator(PooledByteBufAllocator.DEFAULT)
                        .setWriteBufferWaterMark(new WriteBufferWaterMark(1 << 20, 2 << 20));
                if (!role.workload().isPingPong()) {
                    channel.config().setRecvByteBufAllocator(new FixedRecvByteBufAllocator(READ_BYTES));
                }
                channel.pipeline().addLast(handler);
            }
        };
        if (role.isClient()) {
            role.meet();
            new Bootstrap()
                    .group(loop)
                    .channel(EpollSocketChannel.class)
                    .handler(setUp)
                    .connect(Side.SERVER.address(), PORT)
                    .sync();
        } else {
            new ServerBootstrap()
                    .group(loop)
                    .channel(EpollServerSocketChannel.class)
                    .childHandler(setUp)
                    .bind(Side.SERVER.address(), PORT)
                    .sync();
            role.meet();
        }
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        if (role.isClient() && role.workload().isPingPong()) {
            sendBatch(context);
        } else if (role.isClient()) {
            stream(context);
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (context.channel().isWritable()) {
            // Later, because this may be called from within a flush.
            context.executor().execute(() -> stream(context));
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object read) {
        ByteBuf bytes = (ByteBuf) read;
        int count = bytes.readableBytes();
        bytes.release();
        if (!role.workload().isPingPong()) {
            role.arrived(count);
            return;
        }
        received += count;
        if (received == size) {
            received = 0;
            if (role.isClient()) {
                role.arrived(size);
            }
            sendBatch(context);
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        exceptionCaught(context, new IOException("the peer closed the connection"));
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        System.err.println(cause);
        Runtime.getRuntime().halt(1);
    }

    private void stream(ChannelHandlerContext context) {
        Channel channel = context.channel();
        while (channel.isWritable()) {
            sendBatch(context);
        }
    }

    private void sendBatch(ChannelHandlerContext context) {
        for (int i = role.workload().batch(); i > 0; i--) {
            context.write(message.retainedDuplicate(), context.voidPromise());
        }
        context.flush();
    }
}
