package io.jrxe.bench.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jrxe.bench.traffic.Flow;
import io.jrxe.bench.traffic.RcEnd;
import io.jrxe.bench.traffic.Verb;
import io.jrxe.cma.CmEvent;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.cma.ConnectionManager;
import io.jrxe.cma.PortSpace;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.Rxe;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.zip.CRC32C;

/** A JVM that does what {@link NodeProcess} tells it, a line at a time. Any exception ends it. */
public final class Node {
    static final String REPLY = "=";
    public static final int MESSAGE = 1 << 20;
    public static final int CM_PORT = 7471;

    private static final int BACKLOG = 128;

    private final Rxe rxe;
    private final Map<String, Device> devices = new HashMap<>();
    private final List<RcEnd> ends = new ArrayList<>();
    private final AtomicLong requests = new AtomicLong();
    private List<Flow> flows = List.of();
    private CompletableFuture<?> streaming = CompletableFuture.completedFuture(null);
    private volatile boolean stopping;

    private Node(int socketBuffer) {
        rxe = Rxe.builder()
                .deviceOptions(
                        DeviceOptions.builder().socketBuffer(socketBuffer).build())
                .build();
    }

    public static void main(String[] arguments) throws IOException {
        Node node = new Node(Integer.parseInt(arguments[0]));
        BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = commands.readLine(); line != null; line = commands.readLine()) {
            System.out.println(REPLY + node.obey(line.split(" ", -1)));
        }
    }

    private Object obey(String[] words) {
        return switch (words[0]) {
            case "open" -> open(words[1], Integer.parseInt(words[2]));
            case "connect" -> connect(words[1]);
            case "fill" -> fill(Long.parseLong(words[1]));
            case "checksum" -> checksum();
            case "transfer" -> transfer(Verb.valueOf(words[1]));
            case "start" -> start(Verb.valueOf(words[1]), Long.parseLong(words[2]));
            case "progress" -> System.nanoTime() + " " + eachFlow(Flow::completed);
            case "stop" -> stop();
            case "listen" -> listen();
            case "requests" -> requests.get();
            case "heap" -> liveHeap();
            case "count" -> count(words[1]);
            default -> throw new IllegalArgumentException("no such command: " + words[0]);
        };
    }

    private String open(String address, int messages) {
        Device device = devices.computeIfAbsent(address, literal -> rxe.openDevice(RcEnd.ip(literal)));
        ends.add(new RcEnd(device, (long) messages * MESSAGE));
        return newest().card();
    }

    private String connect(String card) {
        newest().connect(card);
        return "";
    }

    private long fill(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        for (ByteBuffer bytes = newest().region().buffer(); bytes.hasRemaining(); ) {
            bytes.putLong(random.nextLong());
        }
        return checksum();
    }

    private long checksum() {
        CRC32C crc = new CRC32C();
        crc.update(newest().region().buffer());
        return crc.getValue();
    }

    /** Moves each message of the region once, and returns how long that took. */
    private long transfer(Verb verb) {
        long start = System.nanoTime();
        new Flow(newest(), verb, MESSAGE)
                .limit(newest().region().length() / MESSAGE)
                .finish();
        return System.nanoTime() - start;
    }

    /** One thread drives all ends, so that no time slice of the kernel's decides their shares. */
    private String start(Verb verb, long staggerNs) {
        stopping = false;
        flows = ends.stream().map(end -> new Flow(end, verb, MESSAGE)).toList();
        Flow[] all = flows.toArray(Flow[]::new);
        streaming = CompletableFuture.runAsync(() -> {
            long startNs = System.nanoTime();
            int started = 0;
            for (boolean busy = true; busy; ) {
                while (started < all.length && System.nanoTime() - startNs >= started * staggerNs) {
                    started++;
                }
                busy = false;
                for (int i = 0; i < started; i++) {
                    busy |= (stopping ? all[i].limit(0) : all[i]).step();
                }
            }
        });
        return "";
    }

    /** Lets what is in flight finish, and forgets the ends that have failed. */
    private String stop() {
        stopping = true;
        streaming.join();
        ends.removeIf(end -> end.qp().failure() != null);
        return eachFlow(flow -> {
            Flow.Failure failure = flow.failure();
            if (failure == null) {
                return NodeProcess.Outcome.SUCCESS + "/" + flow.longestGapNs();
            }
            System.out.println(failure.cause());
            return failure.status() + "/" + failure.afterNs();
        });
    }

    /** Listens on the newest connection's device and accepts every request, each with a queue pair of its own. */
    private String listen() {
        RcEnd end = newest();
        InetSocketAddress address = new InetSocketAddress(end.device().address().getAddress(), CM_PORT);
        ConnectionManager.create(rxe).listen(PortSpace.TCP, address, BACKLOG, event -> {
            if (event.type() != CmEvent.Type.CONNECT_REQUEST) {
                return false;
            }
            requests.incrementAndGet();
            event.id().createQueuePair(end.sibling());
            event.id().accept(ConnectParameters.defaults());
            return true;
        });
        return "";
    }

    private static long liveHeap() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    /** The sum over all devices of the counters whose names start with this. */
    private long count(String prefix) {
        return Arrays.stream(Counter.values())
                .filter(counter -> counter.name().startsWith(prefix))
                .flatMapToLong(counter -> devices.values().stream().mapToLong(device -> device.counter(counter)))
                .sum();
    }

    private RcEnd newest() {
        return ends.get(ends.size() - 1);
    }

    private String eachFlow(Function<Flow, Object> report) {
        return flows.stream().map(report).map(String::valueOf).collect(Collectors.joining(" "));
    }
}
