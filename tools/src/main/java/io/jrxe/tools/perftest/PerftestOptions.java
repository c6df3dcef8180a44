package io.jrxe.tools.perftest;

import static io.jrxe.tools.common.Failure.requireRange;

import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.ManualQpSetup;
import io.jrxe.tools.common.Size;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.QpType;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What a perftest program was asked to do: its options, and the defaults that follow from them. */
final class PerftestOptions {
    static final int MAX_QUEUE_PAIRS = 16384;

    private static final int ALL_SIZES_UP_TO = 1 << 23;
    private static final int MAX_UNRELIABLE_RECEIVES = 16000;
    private static final int LARGEST_MODERATED_SIZE = 8192;

    enum Atomic {
        FETCH_AND_ADD,
        CMP_AND_SWAP
    }

    enum Output {
        BANDWIDTH,
        MESSAGE_RATE,
        LATENCY
    }

    final Verb verb;
    final boolean latency;

    @Parameters(
            arity = "0..1",
            paramLabel = "SERVER",
            description = "The server to connect to. Without it, be the server.")
    @Nullable
    String server;

    @Option(
            names = {"-p", "--port"},
            paramLabel = "PORT",
            description = "The TCP or rdma_cm port (default 18515).")
    int port = 18515;

    @Option(
            names = {"-s", "--size"},
            paramLabel = "BYTES",
            converter = Size.class,
            description = "The size of a message (default 64K; latency 2).")
    @Nullable
    Integer size;

    @Option(
            names = {"-a", "--all"},
            description = "Run every size from 2 to 8M.")
    boolean allSizes;

    @Option(
            names = {"-n", "--iters"},
            paramLabel = "COUNT",
            description = "Messages on each queue pair (default ${DEFAULT-VALUE}).")
    int iterations;

    @Option(
            names = {"-D", "--duration"},
            paramLabel = "SECONDS",
            description = "Run for a time instead of a count.")
    @Nullable
    Integer seconds;

    @Option(
            names = {"-f", "--margin"},
            paramLabel = "SECONDS",
            description = "Leave out this much at each end of -D (default a quarter, rounded down).")
    @Nullable
    Integer margin;

    @Option(
            names = {"-c", "--connection"},
            paramLabel = "TYPE",
            description = "RC (default), UC or UD.")
    QpType type = QpType.RC;

    @Option(
            names = {"-b", "--bidirectional"},
            description = "Send both ways at once (bandwidth).")
    boolean bidirectional;

    @Option(names = "--reversed", description = "Let the server send.")
    boolean reversed;

    @Option(
            names = {"-q", "--qp"},
            paramLabel = "COUNT",
            description = "Queue pairs (bandwidth; default 1).")
    int queuePairs = 1;

    @Option(
            names = {"-t", "--tx-depth"},
            paramLabel = "COUNT",
            description = "Requests in flight on each queue pair (default ${DEFAULT-VALUE}).")
    int txDepth;

    @Option(
            names = {"-r", "--rx-depth"},
            paramLabel = "COUNT",
            description = "Receives posted on each queue pair (default 512).")
    @Nullable
    Integer rxDepth;

    @Option(names = "--use-srq", description = "Share one receive queue (SEND).")
    boolean sharedQueue;

    @Option(
            names = {"-m", "--mtu"},
            paramLabel = "BYTES",
            converter = Size.class,
            description = "The path MTU, 256 to 4096 (default: the largest that the port and the route carry).")
    @Nullable
    Integer mtu;

    @Option(
            names = {"-l", "--post_list"},
            paramLabel = "COUNT",
            description = "Requests in one post (bandwidth; default 1).")
    int postList = 1;

    @Option(
            names = {"-Q", "--cq-mod"},
            paramLabel = "COUNT",
            description = "Requests for each completion (default 100; 1 above 8K).")
    @Nullable
    Integer cqModeration;

    @Option(
            names = {"-I", "--inline_size"},
            paramLabel = "BYTES",
            converter = Size.class,
            description = "Send messages up to this size inline (default 0).")
    int inline;

    @Option(
            names = {"-o", "--outs"},
            paramLabel = "COUNT",
            description = "READs or atomics in flight (default 128).")
    int reads = 128;

    @Option(
            names = {"-A", "--atomic_type"},
            paramLabel = "TYPE",
            description = "FETCH_AND_ADD (default) or CMP_AND_SWAP.")
    Atomic atomic = Atomic.FETCH_AND_ADD;

    @Option(
            names = {"-u", "--qp-timeout"},
            paramLabel = "CODE",
            description = "The ACK timeout, 4.096 us * 2^CODE (default 14).")
    @Nullable
    Integer timeout;

    @Option(names = "--retry_count", paramLabel = "COUNT", description = "Retries after a timeout (default 7).")
    int retryCount = ManualQpSetup.MAX_RETRIES;

    @Option(
            names = {"-T", "--tos", "--tclass"},
            paramLabel = "BYTE",
            description = "The IP traffic class (default 0).")
    int trafficClass;

    @Option(
            names = {"-e", "--events"},
            description = "Sleep on completion events instead of polling (not WRITE).")
    boolean events;

    @Option(
            names = {"-R", "--rdma_cm"},
            description = "Connect everything through rdma_cm.")
    boolean cmQueuePairs;

    @Option(
            names = {"-z", "--com_rdma_cm"},
            description = "Exchange the set-up through rdma_cm instead of TCP.")
    boolean cmExchange;

    @Option(
            names = "--warm-up",
            paramLabel = "SECONDS",
            description = "The longest warm-up, if the peer is jrxe too (default 10; 0 for none).")
    double warmUpSeconds = 10;

    @Option(names = "--report_gbits", description = "Report Gb/s (10^9 bits) instead of MB/s (2^20 bytes).")
    boolean gigabits;

    @Option(
            names = {"-N", "--noPeak"},
            description = "Report no peak bandwidth.")
    boolean noPeak;

    @Option(names = "--output", paramLabel = "FIGURE", description = "Print only bandwidth, message_rate or latency.")
    @Nullable
    Output output;

    @Option(names = "--out_json", description = "Write the report as JSON too.")
    boolean json;

    @Option(names = "--out_json_file", paramLabel = "FILE", description = "Where (default perftest_out.json).")
    Path jsonFile = Path.of("perftest_out.json");

    @Option(names = "--source_ip", paramLabel = "ADDRESS", description = "As --device.")
    @Nullable
    String sourceIp;

    @Option(
            names = {"-V", "--version"},
            description = "Show the perftest version that this program speaks.")
    boolean version;

    @Option(
            names = {"-x", "--gid-index", "-S", "--sl", "-X", "--vector"},
            paramLabel = "N",
            description = "Ignored.")
    int ignoredNumber;

    @Option(
            names = {"-F", "--CPU-freq", "--perform_warm_up", "--use_old_post_send", "--disable_pcie_relaxed"},
            description = "Ignored.")
    boolean ignoredFlag;

    PerftestOptions(Verb verb, boolean latency) {
        this.verb = verb;
        this.latency = latency;
        iterations = verb == Verb.WRITE && !latency ? 5000 : 1000;
        txDepth = latency ? 1 : 128;
    }

    void check() {
        requireRange("-n", iterations, 5, 100_000_000);
        requireRange("-q", queuePairs, 1, MAX_QUEUE_PAIRS);
        requireRange("-t", txDepth, 1, 15000);
        requireRange("-r", receiveDepth(), 1, 16384);
        requireRange("-l", postList, 1, sendDepth());
        requireRange("-Q", moderation(), 1, 15000);
        requireRange("-o", reads, 1, 128);
        requireRange("-u", ackTimeout(), 0, 31);
        requireRange("-T", trafficClass, 0, 255);
        requireRange("--retry_count", retryCount, 0, ManualQpSetup.MAX_RETRIES);
        requireRange("-s", largestSize(), 1, Integer.MAX_VALUE - ManualQpSetup.GRH_BYTES);
        if (seconds != null) {
            requireRange("-D", seconds, 1, Integer.MAX_VALUE);
            requireRange("-f", marginSeconds(), 0, (seconds - 1) / 2);
        }
        if (mtu != null) {
            Mtu.ofBytes(mtu);
        }
        refuse(!(warmUpSeconds >= 0), "--warm-up cannot be negative");
        refuse(latency && (bidirectional || queuePairs > 1 || postList > 1), "-b, -q and -l are for bandwidth tests");
        refuse(seconds != null && allSizes, "-D cannot be combined with -a");
        refuse(seconds == null && iterations % postList != 0, "-n must be a multiple of -l");
        refuse(postList > 1 && postList % moderation() != 0, "-l must be a multiple of -Q");
        refuse(verb == Verb.ATOMIC && largestSize() != Long.BYTES, "an atomic has 8 bytes: -s and -a do not apply");
        refuse(verb == Verb.WRITE && events, "-e does not apply to WRITE, which completes nothing at the peer");
        refuse(verb != Verb.SEND && sharedQueue, "--use-srq is for SEND");
        refuse(verb != Verb.SEND && type == QpType.UD, "-c UD is for SEND");
        refuse(verb.fetches() && type == QpType.UC, "-c UC is for SEND and WRITE");
        refuse(cmQueuePairs && type == QpType.UC, "-R cannot connect -c UC");
        refuse(cmQueuePairs && reversed, "-R cannot be combined with --reversed");
        refuse(output != null && latency != (output == Output.LATENCY), "--output names a figure of another test");
    }

    boolean isClient() {
        return server != null;
    }

    /** Whether this end has the client's part in the traffic. */
    boolean leads() {
        return isClient() != reversed;
    }

    boolean sends() {
        return leads() || twoWay();
    }

    boolean receives() {
        return verb == Verb.SEND && (!leads() || twoWay());
    }

    boolean twoWay() {
        return bidirectional || (latency && !verb.fetches());
    }

    boolean usesCm() {
        return cmQueuePairs || cmExchange;
    }

    List<Integer> sizes(Mtu pathMtu) {
        int largest = largestSize();
        if (type == QpType.UD) {
            if (size != null && !allSizes) {
                ManualQpSetup.requireFits("-s", size, pathMtu);
            }
            largest = Math.min(largest, pathMtu.bytes());
        }
        return allSizes
                ? IntStream.rangeClosed(1, Integer.numberOfTrailingZeros(largest))
                        .mapToObj(power -> 1 << power)
                        .toList()
                : List.of(largest);
    }

    int sendDepth() {
        return seconds == null ? Math.min(txDepth, iterations) : txDepth;
    }

    int receiveDepth() {
        if (rxDepth != null) {
            return rxDepth;
        }
        // Nothing holds an unreliable sender back, so a missing receive is a lost message.
        int depth = type == QpType.RC || latency ? 512 : Math.max(512, MAX_UNRELIABLE_RECEIVES / queuePairs);
        return seconds == null && type == QpType.RC ? Math.min(depth, iterations) : depth;
    }

    /** Every so many requests one is signalled. */
    int moderation() {
        if (cqModeration != null) {
            return Math.min(cqModeration, sendDepth());
        }
        if (postList > 1) {
            return postList;
        }
        boolean large = largestSize() > LARGEST_MODERATED_SIZE && type != QpType.UD && !allSizes && !events;
        return large ? 1 : Math.min(100, sendDepth());
    }

    int readSlots() {
        return verb.fetches() ? reads : 1;
    }

    int ackTimeout() {
        return timeout == null ? ManualQpSetup.DEFAULT_TIMEOUT : timeout;
    }

    int marginSeconds() {
        return margin != null ? margin : seconds == null ? 0 : seconds / 4;
    }

    private int largestSize() {
        if (allSizes) {
            return ALL_SIZES_UP_TO;
        }
        return size != null ? size : verb == Verb.ATOMIC ? Long.BYTES : latency ? 2 : 65536;
    }

    private static void refuse(boolean condition, String message) {
        if (condition) {
            throw new Failure(message);
        }
    }
}
