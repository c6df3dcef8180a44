package io.jrxe.examples;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.netty.RdmaServerSocketChannel;
import io.jrxe.netty.RdmaSocketChannel;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

@SuppressWarnings("FutureReturnValueIgnored")
final class ProbeOnNetty implements Probe.Transport {
    final boolean tcp;
    final EventLoopGroup group = new MultiThreadIoEventLoopGroup(2, EpollIoHandler.newFactory());
    final Class<? extends ServerChannel> servers;
    final Class<? extends Channel> clients;

    ProbeOnNetty(boolean tcp) {
        this.tcp = tcp;
        servers = tcp ? EpollServerSocketChannel.class : RdmaServerSocketChannel.class;
        clients = tcp ? EpollSocketChannel.class : RdmaSocketChannel.class;
    }

    @Override
    public AutoCloseable listen(InetSocketAddress at) throws InterruptedException {
        Channel listener = new ServerBootstrap()
                .group(group)
                .channel(servers)
                .childHandler(new Echo())
                .bind(at)
                .sync()
                .channel();
        return () -> listener.close().sync();
    }

    @Override
    public Probe.Line connect(InetSocketAddress to, InetSocketAddress from) throws InterruptedException {
        Client client = new Client();
        client.channel = new Bootstrap()
                .group(group)
                .channel(clients)
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, (int) Probe.WAIT.toMillis())
                .handler(client)
                .connect(to, from)
                .sync()
                .channel();
        return client;
    }

    @ChannelHandler.Sharable
    private static final class Echo extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object bytes) {
            context.writeAndFlush(bytes);
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            context.close();
        }
    }

    private static final class Client extends SimpleChannelInboundHandler<ByteBuf> implements Probe.Line {
        /** Bytes, or what ended them. */
        private final BlockingQueue<Object> replies = new LinkedBlockingQueue<>();

        Channel channel;

        @Override
        public void send(byte[] bytes) {
            channel.writeAndFlush(Unpooled.wrappedBuffer(bytes));
        }

        @Override
        public byte[] receive() throws IOException, InterruptedException {
            Object reply = replies.poll(Probe.WAIT.toMillis(), MILLISECONDS);
            if (reply instanceof byte[] bytes) {
                return bytes;
            }
            throw new IOException(reply == null ? "silence" : reply.toString());
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
            replies.add(ByteBufUtil.getBytes(bytes));
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            replies.add(cause);
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            replies.add("the end of the stream");
        }
    }
}
