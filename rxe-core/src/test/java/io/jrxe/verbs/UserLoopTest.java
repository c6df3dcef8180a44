package io.jrxe.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.jrxe.internal.Internals;
import io.jrxe.internal.lane.Lane;
import io.jrxe.testing.Fabric;
import io.jrxe.testing.QpSetup;
import io.jrxe.testing.Side;
import io.jrxe.verbs.RdmaException.Reason;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoEventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** A device that a user's event loop runs. Datagrams set no timer, so only the loop that reads the socket sees them. */
@EnabledOnOs(OS.LINUX)
class UserLoopTest {
    @AutoClose
    private final Fabric.Devices devices = Fabric.NATIVE.open();

    private final IoEventLoopGroup group = new MultiThreadIoEventLoopGroup(2, EpollIoHandler.newFactory());
    private final BlockingQueue<Thread> readers = new LinkedBlockingQueue<>();
    private final Device device = devices.other();
    private final Side client = new Side(devices.one(), QpType.UD);
    private final Side server = new Side(
            device.createProtectionDomain(),
            device.createCompletionQueue(16, Runnable::run, queue -> readers.add(Thread.currentThread())),
            QpType.UD,
            builder -> builder);

    @AfterEach
    void shutDown() {
        group.shutdownGracefully(0, 1, TimeUnit.SECONDS).syncUninterruptibly();
    }

    @Test
    void theLatestLoopReadsTheSocketUntilItShutsDown() throws Exception {
        Side.connect(client, server, new QpSetup());
        IoEventLoop first = group.next();
        for (IoEventLoop loop : List.of(first, group.next(), first, first)) {
            device.runOn(loop);
            Thread wanted = loop.submit(Thread::currentThread).get();
            // The background thread stands in whenever the host keeps the loop from a processor.
            assertThat(readsOneOf(1000, wanted)).isTrue();
        }

        shutDown();
        assertThat(nextReader().getName()).startsWith("jrxe-loop-");
    }

    @Test
    void aLoopThatWasGivenStaysWhenItsLastChannelLeaves() throws Exception {
        Lane lane = Internals.DEVICE.of(device).lanes.first;
        IoEventLoop loop = group.next();
        loop.submit(() -> lane.run(() -> lane.offer(loop))).get();
        device.runOn(loop);
        loop.submit(() -> lane.run(() -> lane.retract(loop))).get();

        assertThat(lane.call(lane::isDrivenByCallers)).isFalse();
    }

    @Test
    void aDeviceMayCloseOnThatLoopWhichLivesOn() throws Exception {
        IoEventLoop loop = group.next();
        device.runOn(loop);
        loop.submit(device::close).get();

        assertThatIllegalStateException().isThrownBy(() -> device.runOn(loop));
        device.rxe().openDevice(device.address().getAddress()).runOn(loop);
        assertThat(loop.submit(() -> "alive").get()).isEqualTo("alive");
    }

    @Test
    void anythingButOneEpollLoopAndTheNativeLinkIsRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> device.runOn(group))
                .withMessageContaining("epoll");
        try (Fabric.Devices nio = Fabric.NIO.open()) {
            Side.assertRefused(Reason.UNSUPPORTED, () -> nio.one().runOn(group.next()));
        }
    }

    private boolean readsOneOf(int datagrams, Thread wanted) throws InterruptedException {
        for (int i = 0; i < datagrams; i++) {
            if (nextReader().equals(wanted)) {
                return true;
            }
        }
        return false;
    }

    private Thread nextReader() throws InterruptedException {
        server.receive(40);
        server.cq.arm();
        client.perform(client.datagram(0, server));
        Thread reader = readers.take();
        server.next().check();
        return reader;
    }
}
