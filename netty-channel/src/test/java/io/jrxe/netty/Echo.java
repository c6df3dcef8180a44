package io.jrxe.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.FixedLengthFrameDecoder;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** An echo's two ends, for tests on real sockets. */
@SuppressWarnings("FutureReturnValueIgnored")
final class Echo {
    private Echo() {}

    static ChannelHandler server() {
        return new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel child) {
                child.pipeline().addLast(new ChannelInboundHandlerAdapter() {
                    @Override
                    public void channelRead(ChannelHandlerContext context, Object bytes) {
                        context.writeAndFlush(bytes);
                    }
                });
            }
        };
    }

    static ChannelHandler client() {
        return new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel channel) {
                channel.pipeline().addLast(new FixedLengthFrameDecoder(Integer.BYTES), new Replies());
            }
        };
    }

    static void send(Channel client, int value) {
        client.writeAndFlush(client.alloc().buffer().writeInt(value));
    }

    static int reply(Channel client) throws InterruptedException {
        return client.pipeline().get(Replies.class).values.take();
    }

    static void call(Channel client, int value) throws InterruptedException {
        send(client, value);
        assertThat(reply(client)).isEqualTo(value);
    }

    private static final class Replies extends SimpleChannelInboundHandler<ByteBuf> {
        final BlockingQueue<Integer> values = new LinkedBlockingQueue<>();

        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf frame) {
            values.add(frame.readInt());
        }
    }
}
