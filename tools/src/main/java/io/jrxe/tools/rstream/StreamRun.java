package io.jrxe.tools.rstream;

import io.jrxe.tools.common.Addresses;
import io.jrxe.tools.common.Peer;
import io.jrxe.tools.common.Timeouts;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import java.net.InetSocketAddress;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Runs tests on one connection, inside its event loop. A test is a list of phases, in each of which one end sends: two
 * short ones that bring the ends into step, and then two for each iteration.
 */
final class StreamRun extends SimpleChannelInboundHandler<ByteBuf> {
    private static final int SYNC_BYTES = 16;
    private static final int SYNC_PHASES = 2;

    /** Completes when the last byte has been written or read. */
    final CompletableFuture<StreamRun> done = new CompletableFuture<>();

    private final Iterator<StreamTest> tests;
    private final boolean isClient;
    private final BytePattern pattern;
    private final boolean verifies;
    private final Consumer<String> report;

    private StreamTest test;
    private long phase = -1;
    private long startNs;
    private long toSend;
    private long leftOfTransfer;
    /** Negative if the peer is ahead, as a plain echo server would be. */
    private long toReceive;

    private boolean running;
    private boolean finished;
    private volatile boolean moved;

    StreamRun(
            List<StreamTest> tests, boolean isClient, BytePattern pattern, boolean verifies, Consumer<String> report) {
        super(ByteBuf.class);
        this.tests = tests.iterator();
        this.isClient = isClient;
        this.pattern = pattern;
        this.verifies = verifies;
        this.report = report;
        test = this.tests.next();
    }

    /** Whether a byte was sent or received since the last call. */
    boolean hasMoved() {
        boolean result = moved;
        moved = false;
        return result;
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        context.channel().config().setAutoRead(true);
        advance(context);
        if (!context.channel().isActive()) {
            channelInactive(context);
        }
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
        toReceive -= bytes.readableBytes();
        if (verifies) {
            pattern.check(bytes);
        }
        advance(context);
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        advance(context);
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        if (!finished) {
            done.completeExceptionally(Timeouts.departure(peerOf(context.channel())));
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        done.completeExceptionally(cause);
    }

    static Peer peerOf(Channel channel) {
        return Peer.unwatched(Addresses.text((InetSocketAddress) channel.remoteAddress()));
    }

    /** A write may change the writability, and so come back here. */
    private void advance(ChannelHandlerContext context) {
        if (running) {
            return;
        }
        moved = true;
        running = true;
        try {
            while (!finished && (toSend > 0 ? context.channel().isWritable() : toReceive <= 0)) {
                if (toSend > 0) {
                    send(context);
                } else {
                    beginNextPhase(context);
                }
            }
        } finally {
            running = false;
        }
    }

    private void send(ChannelHandlerContext context) {
        ByteBuf piece = pattern.next(leftOfTransfer);
        toSend -= piece.readableBytes();
        leftOfTransfer -= piece.readableBytes();
        if (leftOfTransfer == 0) {
            leftOfTransfer = test.size();
        }
        var unused = context.writeAndFlush(piece, context.voidPromise());
    }

    private void beginNextPhase(ChannelHandlerContext context) {
        if (++phase == SYNC_PHASES + 2L * test.iterations()) {
            report.accept(test.report(System.nanoTime() - startNs));
            finished = !tests.hasNext();
            if (finished) {
                context.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(written -> done.complete(this));
                return;
            }
            test = tests.next();
            phase = 0;
        } else if (phase == SYNC_PHASES) {
            startNs = System.nanoTime();
        }
        long bytes = phase < SYNC_PHASES ? SYNC_BYTES : (long) test.size() * test.transfers();
        if ((phase % 2 == 0) == isClient) {
            toSend = bytes;
            leftOfTransfer = phase < SYNC_PHASES ? SYNC_BYTES : test.size();
        } else {
            toReceive += bytes;
        }
    }
}
