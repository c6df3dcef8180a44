package io.jrxe.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.netty.RdmaServerSocketChannel;
import io.jrxe.netty.RdmaSocketChannel;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.handler.codec.LineBasedFrameDecoder;

/** An echo on Netty. Only the two channel classes are jrxe's. Run it with no argument to serve, and with a text to send that. */
@SuppressWarnings("FutureReturnValueIgnored") // A write that fails closes its channel.
public final class NettyEcho {
    private NettyEcho() {}

    public static void main(String[] args) throws InterruptedException {
        var group = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
        try {
            (args.length == 0 ? serve(group) : call(group, args[0]))
                    .closeFuture()
                    .sync();
        } finally {
            group.shutdownGracefully(0, 5, SECONDS);
        }
    }

    private static Channel serve(EventLoopGroup group) throws InterruptedException {
        var server = new ServerBootstrap()
                .group(group)
                .channel(RdmaServerSocketChannel.class)
                .childHandler(new Echo())
                .bind("127.0.0.1", 7471)
                .sync()
                .channel();
        System.out.println("Waiting for clients");
        return server;
    }

    private static Channel call(EventLoopGroup group, String text) throws InterruptedException {
        var client = new Bootstrap()
                .group(group)
                .channel(RdmaSocketChannel.class)
                .handler(new Printer())
                .connect("127.0.0.1", 7471)
                .sync()
                .channel();
        client.pipeline().addFirst(new LineBasedFrameDecoder(Integer.MAX_VALUE));
        client.writeAndFlush(Unpooled.copiedBuffer(text + "\n", UTF_8));
        return client;
    }

    @ChannelHandler.Sharable
    private static final class Echo extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object bytes) {
            context.write(bytes);
        }

        @Override
        public void channelReadComplete(ChannelHandlerContext context) {
            context.flush();
        }

        /** Stops reading from a client that does not read its echoes. */
        @Override
        public void channelWritabilityChanged(ChannelHandlerContext context) {
            context.channel().config().setAutoRead(context.channel().isWritable());
        }
    }

    private static final class Printer extends SimpleChannelInboundHandler<ByteBuf> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf line) {
            System.out.println(line.toString(UTF_8));
            context.close();
        }
    }
}
