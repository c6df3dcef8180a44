package io.jrxe.verbs;

import static io.jrxe.testing.Op.ACK;
import static io.jrxe.testing.Op.READ;
import static io.jrxe.testing.Op.SEND_ONLY;
import static io.jrxe.testing.Side.assertRefused;
import static io.jrxe.testing.Side.ip;
import static io.jrxe.testing.Side.spinUntil;
import static io.jrxe.verbs.AsyncEvent.Type.GID_CHANGE;
import static io.jrxe.verbs.AsyncEvent.Type.PORT_ACTIVE;
import static io.jrxe.verbs.AsyncEvent.Type.PORT_ERROR;
import static io.jrxe.verbs.QpState.ERR;
import static io.jrxe.verbs.QpState.RTS;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.jrxe.internal.Internals;
import io.jrxe.internal.device.Environment;
import io.jrxe.internal.host.HostNetwork;
import io.jrxe.internal.host.NetdevState;
import io.jrxe.internal.lockdep.Lockdep;
import io.jrxe.internal.memory.KeyTable;
import io.jrxe.internal.memory.Mr;
import io.jrxe.internal.memory.Pd;
import io.jrxe.testing.Captured;
import io.jrxe.testing.Fabric;
import io.jrxe.testing.Frame;
import io.jrxe.testing.Side;
import io.jrxe.testing.Simulation;
import io.jrxe.verbs.RdmaException.Reason;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A device's port, limits and lifetime, and the ways to see what it does. */
class DeviceTest extends Simulation {
    @ParameterizedTest
    @CsvSource({"1500, MTU_1024", "4191, MTU_2048", "4192, MTU_4096", "65536, MTU_4096"})
    void thePortFollowsItsInterface(int linkMtu, Mtu active) {
        a = new Side(device("10.0.0.1"), QpType.RC);
        network.setLink(ip("10.0.0.1"), false, linkMtu);
        settle();
        assertThat(a.device.queryPort().isActive()).isFalse();
        network.setLink(ip("10.0.0.1"), true, linkMtu);
        settle();

        a.expectEvents(PORT_ERROR, PORT_ACTIVE);
        assertThat(a.device.queryPort().activeMtu()).isEqualTo(active);
        assertThat(a.device.queryPort().gid()).asHexString().isEqualTo("00000000000000000000FFFF0A000001");
    }

    @Test
    void losingTheAddressIsAGidChange() {
        Environment world = Internals.STACK.of(network.newHost("10.0.0.1")).environment;
        AtomicReference<NetdevState> state = new AtomicReference<>(world.host().netdevOf(ip("10.0.0.1")));
        HostNetwork host = (HostNetwork) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {HostNetwork.class},
                (self, method, arguments) ->
                        method.getName().equals("netdevOf") ? state.get() : method.invoke(world.host(), arguments));
        try (Rxe rxe = Internals.RUN_IN
                .of(Rxe.builder())
                .apply(new Environment(world.scheduler(), world.random(), host, world.links()))
                .build()) {
            a = new Side(rxe.openDevice(ip("10.0.0.1")), QpType.RC);
            state.set(NetdevState.ABSENT);
            Internals.STACK.of(rxe).netdevs.portEvent();
            settle();
            a.expectEvents(GID_CHANGE, PORT_ERROR);
        }
    }

    @Test
    void aPathMustFitThePort() {
        options.maxMtu(Mtu.MTU_512);
        setup.mtu = Mtu.MTU_1024;
        assertThatIllegalArgumentException()
                .isThrownBy(() -> script(QpType.RC))
                .withMessageContaining("active MTU of 512");
    }

    @Test
    void pastALimitComesARefusal() {
        a = new Side(device("10.0.0.1"), QpType.UD);
        DeviceLimits limits = a.device.limits();
        QueuePair.Builder builder = a.domain.queuePair(QpType.UD).completionQueue(a.cq);
        assertRefused(Reason.LIMIT, () -> builder.sendDepth(limits.maxQueueDepth() + 1));
        assertRefused(Reason.LIMIT, () -> builder.maxReceiveSges(limits.maxSges() + 1));
        assertRefused(Reason.LIMIT, () -> builder.maxInline(limits.maxInline() + 1));
        assertRefused(Reason.LIMIT, () -> new QpAttributes().maxRequesterReads(limits.maxReads() + 1));
        assertRefused(Reason.LIMIT, () -> a.cq.resize(limits.maxCompletions() + 1));
        assertRefused(Reason.LIMIT, () -> a.domain.createSharedReceiveQueue(limits.maxQueueDepth() + 1, 1));

        IntStream.range(0, limits.maxMulticastGroups())
                .forEach(i -> a.qp.attach(ip("239.0." + i / 256 + "." + i % 256)));
        assertRefused(Reason.LIMIT, () -> a.qp.attach(ip("239.1.0.0")));

        KeyTable keys = new KeyTable(new Random(1), 1, Lockdep.disabled());
        keys.add(Mr.fast(new Pd(null, new Object())), OptionalInt.empty(), false);
        assertRefused(Reason.LIMIT, () -> keys.add(Mr.fast(new Pd(null, new Object())), OptionalInt.empty(), false));
    }

    @Test
    void aQpNumberCanBeChosenWhileItIsFree() {
        a = new Side(device("10.0.0.1"), QpType.RC);
        QueuePair.Builder builder =
                a.domain.queuePair(QpType.RC).completionQueue(a.cq).number(0xABCDEF);
        QueuePair first = builder.create();
        assertRefused(Reason.IN_USE, builder::create);
        first.close();
        assertThat(builder.create().number()).isEqualTo(0xABCDEF);
    }

    @Test
    void everyBitOfAKeyAndOfAQpNumberVaries() {
        a = new Side(device("10.0.0.1"), QpType.RC);
        List<Side> sides = Stream.generate(a::sibling).limit(32).toList();
        assertThat(sides.stream()
                        .mapToInt(it -> it.region.key() ^ a.region.key())
                        .reduce(0, (x, y) -> x | y))
                .isEqualTo(-1);
        assertThat(sides.stream().mapToInt(it -> it.qp.number() ^ a.qp.number()).reduce(0, (x, y) -> x | y))
                .isEqualTo(0xFFFFFF);
    }

    @Test
    void closingAParentClosesItsChildrenAndTwiceIsHarmless() throws Exception {
        pair(QpType.RC);
        a.post(a.request(1));
        List<AutoCloseable> all = List.of(
                a.device.rxe(),
                a.device,
                a.domain,
                a.cq,
                a.qp,
                a.region,
                a.domain.createWindow(MemoryWindow.Type.TYPE_1),
                a.domain.createSharedReceiveQueue(1, 1),
                a.device.createCompletionChannel());
        for (AutoCloseable resource : all) {
            resource.close();
            resource.close();
            assertThat(a.device.isClosed()
                            && a.qp.isClosed()
                            && a.region.buffers().isEmpty())
                    .isTrue();
        }
        assertThatIllegalStateException()
                .isThrownBy(a.device::createProtectionDomain)
                .withMessage("the device is closed");
        assertThatIllegalStateException().isThrownBy(() -> a.domain.allocate(1));
        assertThatIllegalStateException().isThrownBy(() -> a.device.rxe().openDevice(ip("10.0.0.1")));
        assertThatIllegalArgumentException()
                .isThrownBy(b.domain.queuePair(QpType.RC).completionQueue(a.cq)::create)
                .withMessageContaining("another device");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 14, 15, 16, 29, 44})
    void aThreadThatStopsPollingHoldsNothingUpForTwentyMilliseconds(int pollingMs) {
        a = toPeer(new Side(device("10.0.0.1", link -> link), QpType.RC), RTS);
        for (int ms = 0; ms <= pollingMs; ms++) {
            network.run(ofMillis(ms).minus(network.now()));
            IntStream.range(0, 1000).forEach(unused -> a.expectCompletions());
        }
        a.post(a.request(1));
        a.post(a.request(1));
        play(READ.at(100));
        expect("SEND_ONLY 100");

        network.run(ofMillis(pollingMs + 20).minus(network.now()));
        assertThat(sent()).map(Frame::toString).containsExactlyInAnyOrder("SEND_ONLY 101", "RESPONSE_ONLY 100");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aHeldPostOutlastsAPollThatCompletesSomethingButOnlyForAMoment(boolean soon) {
        network.latency(ofNanos(1000));
        a = toPeer(new Side(device("10.0.0.1", link -> link), QpType.RC), RTS);
        IntStream.range(0, 1000).forEach(unused -> a.expectCompletions());
        a.post(a.request(1));
        a.post(a.request(1));
        network.inject(PEER, a.device.address(), ACK.at(100).encode(a.qp.number(), false));
        network.run(ofNanos(soon ? 2000 : 310_000));

        assertThat(a.cq.poll(new Completion())).isTrue();
        assertThat(sent()).hasSize(soon ? 1 : 2);
        a.expectCompletions();
        assertThat(sent()).hasSize(soon ? 1 : 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"poll", "modify", "close", "wait"})
    void aHeldAckLeavesBeforeAnyOfThese(String what) throws InterruptedException {
        a = toPeer(new Side(device("10.0.0.1", link -> link), QpType.RC), RTS);
        IntStream.range(0, 1000).forEach(unused -> a.expectCompletions());
        a.receive(0);
        play(SEND_ONLY.at(100));
        assertThat(a.cq.poll(new Completion())).isTrue();
        expectSilence();

        switch (what) {
            case "poll" -> a.expectCompletions();
            case "modify" -> a.qp.modify(ERR);
            case "close" -> a.device.close();
            default -> a.device.awaitEvent(ofNanos(1));
        }
        expect("ACK 100");
    }

    @ParameterizedTest
    @EnumSource(names = {"NATIVE", "NATIVE_IPV6"})
    void aCaptureHoldsBothDirectionsWithValidIcrcs(Fabric fabric, @TempDir Path folder) throws IOException {
        Path file = folder.resolve("all.pcap");
        try (Fabric.Devices devices = fabric.open();
                Capture capture = devices.one().rxe().capture(file)) {
            Fabric.Connection link = devices.connect();
            link.a()
                    .perform(link.a().request(16_000).write(link.b().region.remote()))
                    .check();
            devices.one().rxe().close();
            assertThat(capture.packetsLeftOut()).isZero();

            List<Captured> packets =
                    Captured.read(file, devices.other().address().getPort());
            assertThat(packets)
                    .map(it -> Frame.decode(it.payload()).psn)
                    .filteredOn(psn -> psn == 102)
                    .hasSizeGreaterThan(1);
            assertThat(packets).allMatch(it -> Arrays.equals(it.payload(), it.sealedPayload()));
            assertThat(packets.stream().anyMatch(it -> it.idAndFlags() >>> 16 > 0))
                    .as("ids count up in a batch")
                    .isEqualTo(fabric == Fabric.NATIVE);
            assertThat(Captured.read(file, devices.one().address().getPort())).isNotEmpty();
        }
    }

    @Test
    void theCountersAreInJmxWhileTheDeviceIsOpen() throws JMException {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        try (Fabric.Devices devices = Fabric.NIO.open()) {
            Side sender = devices.connect(QpType.UC, setup).a();
            sender.perform(sender.request(600)).check();
            ObjectName name = new ObjectName("io.jrxe:type=Device,address=\"127.0.0.1:"
                    + sender.device.address().getPort() + "\"");
            assertThat(server.getAttribute(name, "sent_pkts")).isEqualTo(3L);
            sender.device.close();
            assertThat(server.isRegistered(name)).isFalse();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"NATIVE", "NIO"})
    @EnabledOnOs(OS.LINUX)
    void threadsAreDaemonsAndNoThreadOrDescriptorOutlivesTheStack(Fabric fabric) {
        Fabric.assumeRocePortFree();
        useEverything(fabric); // the JDK and Netty keep a few things for good
        Set<Thread> threads = Thread.getAllStackTraces().keySet();
        long descriptors = descriptors();

        Set<Thread> started = new HashSet<>(useEverything(fabric));
        started.removeAll(threads);
        assertThat(started).isNotEmpty().allMatch(Thread::isDaemon);
        spinUntil(() -> started.stream().noneMatch(Thread::isAlive) && descriptors() <= descriptors);
    }

    private Set<Thread> useEverything(Fabric fabric) {
        try (Fabric.Devices devices = fabric.open()) {
            Fabric.Connection link = devices.connect();
            link.a()
                    .perform(link.a().request(0).flush(link.b().region.remote(), FlushType.PERSISTENT))
                    .check();
            devices.one().createCompletionChannel().selectable();
            new Side(devices.one(), QpType.UD).qp.attach(ip("239.47.91.2"));
            return Thread.getAllStackTraces().keySet();
        }
    }

    private static long descriptors() {
        return Path.of("/proc/self/fd").toFile().list().length;
    }
}
