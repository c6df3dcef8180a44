package io.jrxe.netty;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.UnixOperatingSystemMXBean;
import io.jrxe.cma.CmCounter;
import io.jrxe.cma.ConnectionManager;
import io.jrxe.internal.rsocket.SharedStack;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.util.NetUtil;
import io.netty.util.ResourceLeakDetector;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.lang.management.ThreadMXBean;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The shared stack, with many channels, from its start to its end. */
@EnabledOnOs(OS.LINUX)
@SuppressWarnings("FutureReturnValueIgnored")
class LeakTest {
    private static final int CHANNELS = 10_000;
    /** docs/netty.md says about 10 KiB. */
    private static final int IDLE_CHANNEL_BYTES = 11 << 10;

    private EventLoopGroup group = newGroup();
    private final UnpooledByteBufAllocator allocator = new UnpooledByteBufAllocator(true);
    private final ResourceLeakDetector.Level level = ResourceLeakDetector.getLevel();
    private final Logger leakLog = Logger.getLogger(ResourceLeakDetector.class.getName());
    private final List<String> leaks = new CopyOnWriteArrayList<>();

    @BeforeEach
    void watchForLeaks() {
        ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.PARANOID);
        leakLog.setFilter(entry -> leaks.add(entry.getMessage()));
    }

    @AfterEach
    void shutDown() throws InterruptedException {
        endLoops();
        ResourceLeakDetector.setLevel(level);
        leakLog.setFilter(null);
    }

    @Test
    @Tag("long")
    void tenThousandChannelsAreSmallAndLeaveNothing() throws Exception {
        useChannels(10, () -> {});
        endLoops();
        group = newGroup();
        long descriptors = descriptors();
        long heapBefore = liveHeapBytes();

        useChannels(CHANNELS, () -> {
            long each = (liveHeapBytes() - heapBefore) / (2 * CHANNELS);
            System.out.println("An idle channel takes " + each + " bytes, with its pipeline");
            assertThat(each).isLessThan(IDLE_CHANNEL_BYTES);
        });
        endLoops();

        assertThat((liveHeapBytes() - heapBefore) / CHANNELS)
                .as("bytes left for each")
                .isLessThan(100);
        allocator.buffer().release(); // the detector reports at the first allocation after a collection
        assertThat(leaks).isEmpty();
        assertThat(allocator.metric().usedDirectMemory() + allocator.metric().usedHeapMemory())
                .isZero();
        await(() -> descriptors() <= descriptors);
        await(() -> Thread.getAllStackTraces().keySet().stream()
                .noneMatch(thread -> thread.getName().matches("jrxe-(loop|cm|timer|netdev).*")));
    }

    @Test
    void connectingAndClosingInALoopKeepsTheStackAndStartsNoThread() throws Exception {
        try (LoopbackStacks own = new LoopbackStacks(NetUtil.LOCALHOST4)) {
            Channel listener = own.server(group)
                    .childHandler(Echo.server())
                    .bind(NetUtil.LOCALHOST4, 0)
                    .sync()
                    .channel();
            Bootstrap bootstrap = new Bootstrap()
                    .group(group)
                    .channel(RdmaSocketChannel.class)
                    .handler(Echo.client());
            ThreadMXBean threads = ManagementFactory.getThreadMXBean();
            long startedWhenWarm = 0;
            for (int i = 1; i <= 200; i++) {
                startedWhenWarm = i == 100 ? threads.getTotalStartedThreadCount() : startedWhenWarm;
                bootstrap
                        .connect(listener.localAddress())
                        .sync()
                        .channel()
                        .close()
                        .sync();
                ConnectionManager manager = SharedStack.INSTANCE.current();
                await(() -> manager.counter(CmCounter.OPEN_IDS) == 0);
                assertThat(manager.counter(CmCounter.CONNECTED)).isEqualTo(i);
            }
            // The JVM and pools that are idle for long may start one or two.
            assertThat(threads.getTotalStartedThreadCount() - startedWhenWarm).isLessThan(5);
        }
    }

    private static EventLoopGroup newGroup() {
        return new MultiThreadIoEventLoopGroup(2, EpollIoHandler.newFactory());
    }

    private void endLoops() throws InterruptedException {
        group.shutdownGracefully(0, 5, SECONDS).sync();
        await(() -> SharedStack.INSTANCE.current() == null);
    }

    private void useChannels(int count, Runnable whileIdle) throws Exception {
        Channel listener = new ServerBootstrap()
                .group(group)
                .channel(RdmaServerSocketChannel.class)
                .childOption(ChannelOption.ALLOCATOR, allocator)
                .childHandler(Echo.server())
                .bind(NetUtil.LOCALHOST4, 0)
                .sync()
                .channel();
        ConnectionManager manager = SharedStack.INSTANCE.current();
        Bootstrap bootstrap = new Bootstrap()
                .group(group)
                .channel(RdmaSocketChannel.class)
                .option(ChannelOption.ALLOCATOR, allocator)
                .handler(Echo.client());
        List<ChannelFuture> connects = Stream.generate(() -> bootstrap.connect(listener.localAddress()))
                .limit(count)
                .toList();
        for (int i = 0; i < count; i++) {
            Echo.send(connects.get(i).sync().channel(), i);
        }
        for (int i = 0; i < count; i++) {
            assertThat(Echo.reply(connects.get(i).channel())).isEqualTo(i);
        }
        whileIdle.run();

        connects.forEach(connect -> connect.channel().close());
        await(() -> manager.counter(CmCounter.OPEN_IDS) == 1);
        assertThat(SharedStack.INSTANCE.current()).isSameAs(manager);
        listener.close();
        await(() -> manager.counter(CmCounter.OPEN_IDS) == 0);
    }

    /** Nothing tells of these ends, so they are polled. The test's timeout bounds it. */
    private static void await(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(5);
        }
    }

    private static long descriptors() {
        return ((UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getOpenFileDescriptorCount();
    }

    private static long liveHeapBytes() {
        MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
        memory.gc();
        return memory.getHeapMemoryUsage().getUsed();
    }
}
