package io.jrxe.internal.link.epoll;

import static io.jrxe.testing.Side.ip;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.jrxe.internal.device.SocketLinks;
import io.jrxe.internal.host.SystemHostNetwork;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.testing.Fabric;
import io.jrxe.testing.QpSetup;
import io.jrxe.testing.Side;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.PortInfo;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.Rxe;
import io.jrxe.verbs.SendRequest;
import io.netty.channel.epoll.LinuxSocket;
import io.netty.channel.unix.Buffer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What only real sockets can show. */
class SocketLinksTest {
    @ParameterizedTest
    @CsvSource({
        "NATIVE, true, true",
        "NATIVE_IPV6, true, true",
        "NATIVE_WITHOUT_GSO, false, true",
        "NATIVE_WITHOUT_GRO, true, false",
        "NIO, false, false"
    })
    void batchingIsAsThePortSays(Fabric fabric, boolean gso, boolean gro) {
        try (Fabric.Devices devices = fabric.open()) {
            Fabric.Connection link = devices.connect();
            link.b().receive(Side.REGION_BYTES);
            link.a().perform(link.a().request(Side.REGION_BYTES)).check();

            PortInfo port = devices.one().queryPort();
            assertThat(List.of(port.gso(), port.gro(), port.isActive())).containsExactly(gso, gro, true);
            assertThat(link.a().count(Counter.SEND_CALLS) < link.a().count(Counter.SENT_PKTS))
                    .isEqualTo(gso);
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void theNettyThatWeNameHasEveryCallThatWeReachFor() {
        assertThat(NettyCalls.MESSAGES).isNotNull();
        assertThat(NettyCalls.SEND_TO).isNotNull();
        assertThat(NettyCalls.EVENTS).isNotNull();
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void whatArrivedWhileNobodyWatchedWakesTheNextWatcher() throws IOException, InterruptedException {
        InetAddress loopback = ip("127.0.0.1");
        Link link = new SocketLinks()
                .open(loopback, DeviceOptions.builder().udpPort(0).build(), new SystemHostNetwork().netdevOf(loopback));
        try {
            CountDownLatch served = new CountDownLatch(1);
            link.start(new Link.Reader() {
                @Override
                public void onReadable() {
                    served.countDown();
                }

                @Override
                public void onAlarm() {}

                @Override
                public void onReadableOnLoop() {}

                @Override
                public void onLoopEnded(Executor eventLoop) {}
            });
            link.watch(Link.Watcher.NOBODY);
            link.send(0, 1, 1, AddressVector.to(link.address()));

            link.watch(Link.Watcher.SLEEPER);
            assertTimeoutPreemptively(
                    Side.PATIENCE, () -> link.sleeper().sleepUntil(System.nanoTime() + TimeUnit.HOURS.toNanos(1)));
            link.watch(Link.Watcher.NOBODY);
            assertThat(served.getCount()).isOne();
            link.watch(Link.Watcher.BACKGROUND);
            assertThat(served.await(Side.PATIENCE.toSeconds(), TimeUnit.SECONDS))
                    .isTrue();
        } finally {
            link.close();
        }
    }

    /** Each row is a batch's length and segment size. They change by every way in which a size can reach the kernel. */
    @ParameterizedTest
    @ValueSource(strings = {"127.0.0.1", "::1"})
    @EnabledOnOs(OS.LINUX)
    void eachBatchIsCutAtItsOwnSizeAndGoesToItsOwnAddress(String host) throws IOException {
        assumeTrue(new SystemHostNetwork().isLocal(ip(host)), "this host lacks " + host);
        int[][] batches = {
            {500, 100}, {220, 120}, {400, 100}, {220, 120}, {130, 110}, {130, 110}, {300, 300}, {90, 60}, {50, 50}
        };
        InetSocketAddress any = new InetSocketAddress(ip(host), 0);
        List<LinuxSocket> sockets = new ArrayList<>();
        try {
            while (sockets.size() < 3) {
                sockets.add(LinuxSockets.device(any, 1 << 16, 0));
            }
            BatchWriter writer = new BatchWriter(sockets.get(2), ByteBuffer.allocateDirect(512), false);
            for (int i = 0; i < batches.length; i++) {
                LinuxSocket judge = sockets.get(i / 2 % 2);
                int size = batches[i][1];
                assertThat(writer.send(0, batches[i][0], size, UdpAddress.of(judge.localAddress())))
                        .isTrue();
                for (int left = batches[i][0]; left > 0; left -= size) {
                    assertThat(nextLength(judge)).as("batch %d", i).isEqualTo(Math.min(left, size));
                }
            }
        } finally {
            sockets.forEach(LinuxSockets::close);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"NATIVE", "NIO", "SIMULATED"})
    void aTakenPortIsNamedAndIsFreeOnceItsDeviceCloses(Fabric fabric) {
        try (Fabric.Devices devices = fabric.open()) {
            Device first = devices.one();
            InetSocketAddress address = first.address();
            DeviceOptions same =
                    first.options().toBuilder().udpPort(address.getPort()).build();
            assertThatExceptionOfType(RdmaException.class)
                    .isThrownBy(() -> first.rxe().openDevice(address.getAddress(), same))
                    .withMessageContaining(
                            address.getPort() + " on " + address.getAddress().getHostAddress() + " is in use")
                    .returns(RdmaException.Reason.IN_USE, RdmaException::reason);

            first.close();
            assertThat(first.rxe().openDevice(address.getAddress(), same).address())
                    .isEqualTo(address);
        }
    }

    @Test
    void aTakenPrivilegedPortIsInUseForTheNioLinkToo() {
        assumeTrue(SystemHostNetwork.canBind(new InetSocketAddress("127.47.91.4", 900)), "it needs the privilege");
        try (Rxe rxe = Rxe.builder()
                .deviceOptions(DeviceOptions.builder()
                        .link(DeviceOptions.LinkType.NIO)
                        .udpPort(900)
                        .build())
                .build()) {
            rxe.openDevice(ip("127.47.91.4"));
            Side.assertRefused(RdmaException.Reason.IN_USE, () -> rxe.openDevice(ip("127.47.91.4")));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"NATIVE", "NIO", "SIMULATED"})
    void anAddressThatIsNotLocalIsNamed(Fabric fabric) {
        try (Fabric.Devices devices = fabric.open()) {
            assertThatExceptionOfType(RdmaException.class)
                    .isThrownBy(
                            () -> devices.one().rxe().openDevice(ip("198.51.100.77"))) // a bind, which sends nothing
                    .withMessage("198.51.100.77 is not an address of this host")
                    .returns(RdmaException.Reason.ADDRESS_NOT_AVAILABLE, RdmaException::reason);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> devices.one().rxe().openDevice(ip("0.0.0.0")));
        }
    }

    /** Linux sends a group's packets through the interface of their source address. Its loopback has no IPv6 groups. */
    @ParameterizedTest
    @EnumSource(names = {"NATIVE", "NATIVE_STANDARD_PORT", "NIO", "SIMULATED", "SIMULATED_IPV6"})
    @EnabledOnOs(OS.LINUX)
    void eachMemberOfAGroupGetsACopy(Fabric fabric) {
        Fabric.assumeRocePortFree();
        try (Fabric.Devices devices = fabric.open()) {
            InetAddress group = ip(fabric == Fabric.SIMULATED_IPV6 ? "ff15::4791" : "239.47.91.1");
            Fabric.Connection first = devices.connect(QpType.UD, new QpSetup());
            Fabric.Connection second = devices.connect(QpType.UD, new QpSetup());
            Side sender = first.a();
            List<Side> members = List.of(first.b(), second.b(), second.a());
            members.forEach(member -> member.qp.attach(group));
            members.forEach(member -> member.receive(140));
            byte[] message = sender.fill(1);
            SendRequest request = sender.request(100).to(AddressHandle.of(group).withHopLimit(1), 0xFFFFFF, Side.Q_KEY);

            sender.perform(request).check();
            for (Side member : members) {
                assertThat(member.next().check().replyAddress()).isEqualTo(sender.address());
                assertThat(message).startsWith(member.bytes(40, 100));
                member.receive(140);
            }

            first.b().qp.detach(group);
            sender.perform(request).check();
            second.b().next().check();
            first.b().expectCompletions();
        }
    }

    /** The field is the low byte of the 16 bits at this offset of the IP header, shifted right. */
    @ParameterizedTest
    @CsvSource({
        "NATIVE, 0, 0, 0x68, 0",
        "NATIVE, 8, 8, 7, 64",
        "NATIVE_IPV6, 0, 4, 0x68, 0",
        "NATIVE_IPV6, 6, 0, 7, 64",
        "NIO, 0, 0, 0x68, 0"
    })
    @EnabledOnOs(OS.LINUX)
    void trafficClassAndHopLimitReachTheWire(Fabric fabric, int offset, int shift, int chosen, int usual)
            throws IOException {
        try (Fabric.Devices devices = fabric.open()) {
            Side sender = devices.connect(QpType.UD, new QpSetup()).a();
            InetAddress loopback = sender.device.address().getAddress();
            LinuxSocket judge = LinuxSockets.device(new InetSocketAddress(loopback, 0), 1 << 16, 0);
            try {
                cutToHeaderField(judge, offset, shift);
                AddressHandle plain = AddressHandle.of(
                        new InetSocketAddress(loopback, judge.localAddress().getPort()));
                sender.perform(sender.request(300)
                                .to(plain.withTrafficClass(0x68).withHopLimit(7), 2, Side.Q_KEY))
                        .check();
                sender.perform(sender.request(300).to(plain, 2, Side.Q_KEY)).check();

                assertThat(List.of(nextLength(judge), nextLength(judge))).containsExactly(chosen, usual);
            } finally {
                judge.close();
            }
        }
    }

    /** Java cannot see an IP header, so a socket filter cuts each datagram's length to the field's value. */
    private static void cutToHeaderField(LinuxSocket socket, int offset, int shift) throws IOException {
        int ipHeader = -0x100000;
        int udpHeaderLength = 8;
        // Classic BPF: load 16 bits, shift right, and, add, return.
        int[][] steps = {{0x28, ipHeader + offset}, {0x74, shift}, {0x54, 0xFF}, {0x04, udpHeaderLength}, {0x16, 0}};
        ByteBuffer program = ByteBuffer.allocateDirect(16 + 8 * steps.length).order(ByteOrder.nativeOrder());
        program.putLong(steps.length).putLong(Buffer.memoryAddress(program) + 16);
        for (int[] step : steps) {
            program.putInt(step[0]).putInt(step[1]);
        }
        socket.setRawOpt(1, 26, program.position(0).limit(16)); // SOL_SOCKET, SO_ATTACH_FILTER
    }

    private static int nextLength(LinuxSocket socket) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocateDirect(512);
        for (long end = System.nanoTime() + Side.PATIENCE.toNanos(); System.nanoTime() - end < 0; ) {
            var datagram = socket.recvFrom(buffer, 0, buffer.capacity());
            if (datagram != null) {
                return datagram.receivedAmount();
            }
        }
        throw new AssertionError("no datagram came");
    }
}
