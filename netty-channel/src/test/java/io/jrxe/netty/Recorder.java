package io.jrxe.netty;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.SocketChannel;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;

/** Keeps all that reaches a channel's pipeline. */
final class Recorder extends SimpleChannelInboundHandler<ByteBuf> {
    final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    final List<Object> events = new ArrayList<>();
    final CompletableFuture<Channel> added = new CompletableFuture<>();
    SocketChannel channel;
    Throwable failure;

    static byte[] random(long seed, int length) {
        byte[] content = new byte[length];
        new SplittableRandom(seed).nextBytes(content);
        return content;
    }

    ChannelFuture write(byte[] content) {
        return channel.writeAndFlush(Unpooled.wrappedBuffer(content));
    }

    ChannelFuture write(String text) {
        return write(text.getBytes(UTF_8));
    }

    String text() {
        return bytes.toString(UTF_8);
    }

    boolean isClosed() {
        return !channel.isOpen();
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        channel = (SocketChannel) context.channel();
        added.complete(channel);
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf message) {
        bytes.writeBytes(ByteBufUtil.getBytes(message));
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        events.add(event);
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        failure = failure == null ? cause : failure;
    }
}
