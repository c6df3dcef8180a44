package io.jrxe.cma;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.internal.mad.Mad;
import io.jrxe.internal.transport.io.FlowTable;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.QpAttributes;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.Rxe;
import io.jrxe.verbs.SendRequest;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Many connections, and too many requests, against a server in a second JVM with a small heap. */
@Timeout(600)
class TwoJvmTest {
    private static final int MANY = 10_000;
    private static final int AT_A_TIME = 20;
    private static final int MAX_FLOWS = 8;
    private static final int MAX_HALF_OPEN = 4096;
    private static final Duration TIMEOUT = Duration.ofSeconds(60);
    /** Hash tables keep the size that they grew to, and classes get loaded. */
    private static final long HEAP_SLACK = 3 << 20;

    /** A client's id, and the server's region from its private data. */
    private record Link(CmId id, long address, int key, CompletableFuture<CmEvent> end) {}

    @AutoClose
    private final Node client = new Node();

    private final Random random = new Random(1);
    private Process server;
    private BufferedReader answers;
    private InetSocketAddress service;
    private int stamp;

    @BeforeEach
    void startServer() throws IOException {
        server = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx128m",
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+ExitOnOutOfMemoryError",
                        "-Djrxe.validateLocks=true",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Node.class.getName())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        answers = server.inputReader(UTF_8);
        service = new InetSocketAddress(Node.ANY_PORT.getAddress(), Integer.parseInt(answers.readLine()));
    }

    @AfterEach
    void stopServer() throws IOException, InterruptedException {
        try {
            server.getOutputStream().close();
            assertThat(server.waitFor(30, SECONDS)).isTrue();
            assertThat(server.exitValue()).isZero();
        } finally {
            server.destroyForcibly();
        }
    }

    @Test
    @Tag("long")
    void tenThousandCyclesAndTenThousandAtOnceLeaveNothing() throws Exception {
        cycle(100);
        List<Footprint> before = atRest(0);

        cycle(MANY);
        assertBackTo(before, atRest(0));

        holdManyAtOnce(before);
        assertBackTo(before, atRest(0));
    }

    @Test
    @EnabledOnOs(OS.LINUX) // for the addresses of 127/8
    @Tag("long")
    void aThousandClientSocketsLeaveNothing() throws Exception {
        cycle(100);
        List<Footprint> before = atRest(0);

        holdAThousandSockets(before);

        assertBackTo(before, atRest(0));
    }

    @Test
    void aFloodOfRequestsAndJunkLeavesALiveConnectionWorkingAndTheHeapFlat() throws Exception {
        Link live = connect().get();
        try (Rxe silent = Rxe.create()) {
            QueuePair flooder = datagramQueuePair(silent);
            Footprint full = serverFootprint("");
            for (int round = 0; round < 50 && full.queuePairs() <= MAX_HALF_OPEN; round++) {
                flood(flooder, live, 10_000);
                full = serverFootprint("");
            }
            flood(flooder, live, 100_000);
            Footprint later = serverFootprint("");

            System.out.println("flood: at the limit " + full + ", 100,000 datagrams later " + later);
            assertThat(later.queuePairs()).isEqualTo(1 + MAX_HALF_OPEN);
            assertThat(later.heapBytes()).isLessThan(full.heapBytes() + HEAP_SLACK);
        }
    }

    private void cycle(int count) throws Exception {
        for (int done = 0; done < count; done += AT_A_TIME) {
            List<Link> links = connectAndWrite(AT_A_TIME);
            links.forEach(link -> link.id().disconnect());
            links.forEach(link -> link.end().join().check().id().close());
        }
    }

    private List<Link> connectAndWrite(int count) throws Exception {
        List<Link> links = new ArrayList<>();
        for (CompletableFuture<Link> connecting :
                Stream.generate(this::connect).limit(count).toList()) {
            links.add(connecting.get());
        }
        write(links);
        return links;
    }

    private void holdManyAtOnce(List<Footprint> before) throws Exception {
        List<Link> links = connectAndWrite(MANY);
        List<Footprint> open = atRest(MANY);
        for (int side = 0; side < 2; side++) {
            long bytesEach = (open.get(side).heapBytes() - before.get(side).heapBytes()) / MANY;
            System.out.println("an idle connection takes " + bytesEach + " bytes on side " + side);
            assertThat(bytesEach).isLessThan(16 << 10);
            assertThat(open.get(side).queuePairs()).isEqualTo(MANY);
            assertNoMoreFromTheSystem(before.get(side), open.get(side), MAX_FLOWS);
        }
        links.forEach(link -> link.id().close());
    }

    private void holdAThousandSockets(List<Footprint> before) throws Exception {
        try (Node crowd = new Node()) {
            List<CmId> ids = new ArrayList<>();
            for (int i = 0; i < 1000; i++) {
                BlockingQueue<CmEvent> events = new LinkedBlockingQueue<>();
                CmId id = crowd.manager.createId(PortSpace.TCP, events::add);
                id.resolveAddress(new InetSocketAddress("127.0.1." + (1 + i / MAX_FLOWS), 0), service, TIMEOUT);
                events.take().check().id().resolveRoute();
                events.take().check().id().connect(ConnectParameters.defaults().withQpNumber(2 + i), TIMEOUT);
                events.take().check().id().establish();
                ids.add(id);
            }
            assertThat(crowd.footprint().descriptors() - before.get(0).descriptors())
                    .isGreaterThan(1000);
            assertNoMoreFromTheSystem(before.get(1), serverFootprint("1001"), FlowTable.MAX_SOCKETS_PER_PORT);
            cycle(100);
            ids.forEach(CmId::close);
        }
    }

    /** Every other datagram is a valid request that will never be confirmed, and the rest are damaged. */
    private void flood(QueuePair flooder, Link live, int count) throws InterruptedException {

        SendRequest send = new SendRequest().send().signalled(false).to(AddressHandle.of(service), 1, Mad.Q_KEY);
        for (int i = 0; i < count; i++) {
            ByteBuffer datagram = Mad.encode(RawMadPeer.request(service, service, random.nextInt(), 2 + stamp++));
            for (int damage = 0; i % 2 == 1 && damage < 20; damage++) {
                datagram.put(random.nextInt(Mad.BYTES), (byte) random.nextInt());
            }
            flooder.post(send.inline(datagram));
            if (i % 100 == 0) {
                write(List.of(live));
            }
        }
    }

    private static QueuePair datagramQueuePair(Rxe rxe) {
        Device device = rxe.openDevice(
                Node.ANY_PORT.getAddress(), DeviceOptions.builder().udpPort(0).build());
        QueuePair queuePair = device.createProtectionDomain()
                .queuePair(QpType.UD)
                .completionQueue(device.createCompletionQueue(1))
                .sendDepth(4096)
                .maxInline(Mad.BYTES)
                .create();
        queuePair.modify(QpState.INIT, new QpAttributes().qKey(Mad.Q_KEY));
        queuePair.modify(QpState.RTR);
        queuePair.modify(QpState.RTS, new QpAttributes().sendPsn(0));
        return queuePair;
    }

    private CompletableFuture<Link> connect() {
        CompletableFuture<Link> established = new CompletableFuture<>();
        CompletableFuture<CmEvent> end = new CompletableFuture<>();
        CmId id = client.manager.createId(PortSpace.TCP, event -> {
            switch (event.type()) {
                case ADDRESS_RESOLVED -> event.id().resolveRoute();
                case ROUTE_RESOLVED -> {
                    client.equip(event.id());
                    event.id().connect(ConnectParameters.defaults(), TIMEOUT);
                }
                case ESTABLISHED -> {
                    ByteBuffer region = ByteBuffer.wrap(event.privateData());
                    established.complete(new Link(event.id(), region.getLong(), region.getInt(), end));
                }
                case DISCONNECTED -> end.complete(event);
                default -> established.completeExceptionally(new AssertionError(event));
            }
            return true;
        });

        id.resolveAddress(service, TIMEOUT);
        return established;
    }

    private void write(List<Link> links) throws InterruptedException {
        for (Link link : links) {
            link.id()
                    .queuePair()
                    .post(new SendRequest().write(link.address(), link.key()).local(client.memory, 0, 64));
        }
        Completion completion = new Completion();
        for (int i = 0; i < links.size(); i++) {
            assertThat(client.completions.await(completion, TIMEOUT)).isTrue();
            completion.check();
        }
    }

    /** The client's footprint and the server's. */
    private List<Footprint> atRest(int connections) throws IOException {
        return List.of(client.footprintAtRest(connections), serverFootprint(String.valueOf(connections + 1)));
    }

    private Footprint serverFootprint(String question) throws IOException {
        new PrintStream(server.getOutputStream(), true, UTF_8).println(question);
        return Footprint.parse(answers.readLine());
    }

    private static void assertBackTo(List<Footprint> before, List<Footprint> after) {
        for (int side = 0; side < 2; side++) {
            assertThat(after.get(side).ids()).isEqualTo(before.get(side).ids());
            assertThat(after.get(side).queuePairs()).isZero();
            assertThat(after.get(side).heapBytes()).isLessThan(before.get(side).heapBytes() + HEAP_SLACK);
            assertNoMoreFromTheSystem(before.get(side), after.get(side), 0);
        }
    }

    private static void assertNoMoreFromTheSystem(Footprint before, Footprint after, int flows) {
        assertThat(after.timers()).isZero();
        assertThat(after.threads()).isLessThanOrEqualTo(before.threads());
        assertThat(after.descriptors()).isLessThanOrEqualTo(before.descriptors() + flows);
        assertThat(after.directBytes()).isLessThanOrEqualTo(before.directBytes());
    }
}
