package io.jrxe.bench.calls;

import io.jrxe.bench.run.Metric;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.util.concurrent.EventExecutor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.LongAdder;

/**
 * One JVM in which each event loop has both ends of a connection, so that it needs one processor and no more: {@code LIBRARY LOAD
 * WARM_UP_MS MEASURED_MS}. The load's callers are the loops. It prints the messages that arrive in a second, and ends.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A write that fails shows as a reply that never comes.
public final class Loops {
    private static final int IN_FLIGHT = 16;

    private final LongAdder messages = new LongAdder();
    private final ByteBuf message;

    private Loops(Load load) {
        message = OnNetty.constant(load.newReply());
    }

    public static void main(String[] arguments) {
        Threads.start(() -> {
            Load load = Load.parse(arguments[1]);
            Loops loops = new Loops(load);
            loops.start((OnNetty) Library.valueOf(arguments[0]).open(load), load.callers());
            Thread.sleep(Long.parseLong(arguments[2]));
            long count = -loops.messages.sum();
            long wallNs = -System.nanoTime();
            Thread.sleep(Long.parseLong(arguments[3]));
            System.out.println(
                    Metric.CALLS + " " + (count + loops.messages.sum()) * 1e9 / (wallNs + System.nanoTime()));
            Runtime.getRuntime().halt(0);
        });
    }

    /** The server gives its children to the loops in the order in which their clients come. */
    private void start(OnNetty netty, int count) throws InterruptedException {
        EventLoopGroup workers = new MultiThreadIoEventLoopGroup(count, EpollIoHandler.newFactory());
        Semaphore accepted = new Semaphore(0);
        netty.serve(workers, () -> {
            accepted.release();
            return answering();
        });
        List<Channel> clients = new ArrayList<>();
        for (EventExecutor loop : workers) {
            clients.add(netty.connect((EventLoop) loop, answering()));
            accepted.acquire();
        }
        for (Channel client : clients) {
            for (int i = 0; i < IN_FLIGHT; i++) {
                client.writeAndFlush(message.duplicate());
            }
        }
    }

    private ChannelHandler answering() {
        return new OnNetty.Counter(message.capacity(), context -> {
            messages.increment();
            context.write(message.duplicate());
        });
    }
}
