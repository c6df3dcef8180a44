package io.jrxe.ucma;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.internal.Internals;
import io.jrxe.internal.lane.Lane;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.RemoteRegion;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Lanes on real sockets and threads. */
@EnabledOnOs(OS.LINUX)
class LaneThreadsTest extends LoopbackEndpoints {
    private static final Duration TIMEOUT = Background.PATIENCE;

    @Test
    void aRegionsCloseWaitsForTheLanesThatHaveUsedItAndNoOther() throws InterruptedException {
        connect();
        MemoryRegion used = listener.protectionDomain().allocate(8, Access.REMOTE_READ);
        MemoryRegion unused = listener.protectionDomain().allocate(8, Access.REMOTE_READ);
        client.read(used.remote(), ByteBuffer.allocate(8), TIMEOUT);
        Lane lane = Internals.QUEUE_PAIR.of(server.queuePair()).lane;

        List<Background> closers;
        lane.enter();
        try {
            Background.start(unused::close).finishes("closing a region that the lane never used");
            closers = List.of(Background.start(used::close), Background.start(used::close));
            assertThat(closers).allMatch(closer -> closer.blocksIn("pass"));
        } finally {
            lane.exit();
        }
        closers.forEach(closer -> closer.finishes("the close"));
    }

    @Test
    void backgroundThreadsAreBoundedByTheProcessors() throws InterruptedException {
        int processors = Runtime.getRuntime().availableProcessors();
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        for (int i = 0; i < 2 * processors; i++) {
            connect();
            RemoteRegion remote =
                    server.register(ByteBuffer.allocate(8), Access.REMOTE_READ).remote();
            client.read(remote, ByteBuffer.allocate(8), TIMEOUT);
        }

        // The server's device had its first already.
        assertThat(Thread.getAllStackTraces().keySet())
                .filteredOn(thread -> thread.getName().startsWith("jrxe-loop-") && !before.contains(thread))
                .hasSize(2 * processors - 1);
    }

    @Test
    void aDeclaredLoopDrivesTheLanesThatComeLaterToo() throws InterruptedException {
        EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
        try {
            connect();
            serverDevice.runOn(group.next());
            connect();
            group.submit(() -> {}).sync();

            assertThat(Internals.DEVICE.of(serverDevice).lanes.all())
                    .hasSize(3)
                    .allMatch(lane -> group.next().equals(lane.call(lane.link::eventLoop)));
        } finally {
            group.shutdownGracefully(0, 5, SECONDS).sync();
        }
    }
}
