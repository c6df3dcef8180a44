package io.jrxe.tools.perftest;

import static io.jrxe.tools.common.Failure.requireRange;

import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.ManualQpSetup;
import io.jrxe.tools.common.Size;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.QpType;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

/** What a perftest program was asked to do: its options, and the defaults that follow from them. */
final class PerftestOptions {
    static final int MAX_QUEUE_PAIRS = 16384;

    private static final int MAX_READS = 128;
    private static final int MAX_SAMPLES = 100_000_000;
    private static final int MAX_INLINE = 1024;
    private static final int ALL_SIZES_UP_TO = 1 << 23;
    private static final int MAX_UNRELIABLE_RECEIVES = 16000;
    private static final int LARGEST_MODERATED_SIZE = 8192;

    enum Atomic {
        FETCH_AND_ADD,
        CMP_AND_SWAP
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
            converter = Size.Strtol.class,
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
    long iterations;

    @Option(
            names = {"-D", "--duration"},
            paramLabel = "SECONDS",
            description = "Run for a time instead of a count.")
    @Nullable
    Integer seconds;

    @Option(names = "--run_infinitely", description = "Run until Ctrl-C, and report every -D seconds (default 5).")
    boolean endless;

    @Option(
            names = {"-f", "--margin"},
            paramLabel = "SECONDS",
            description = "Leave out this much at each end of -D (default a quarter, rounded down).")
    @Nullable
    Integer margin;

    @Option(
            names = {"-c", "--connection"},
            paramLabel = "TYPE",
            converter = Service.class,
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
            converter = Size.Strtol.class,
            description = "The path MTU, 256 to 4096 (default: the largest that the port and the route carry).")
    @Nullable
    Integer mtu;

    @Option(
            names = {"-l", "--post_list"},
            paramLabel = "COUNT",
            description = "Requests in one post (bandwidth; default 1).")
    int postList = 1;

    @Option(names = "--recv_post_list", paramLabel = "COUNT", description = "Receives in one post (default 1).")
    int receiveList = 1;

    @Option(names = "--mr_per_qp", description = "Give each queue pair its own regions.")
    boolean regionsPerQp;

    @Option(
            names = {"--write_with_imm", "--send_with_imm"},
            description = "Add an immediate to each WRITE or SEND. A WRITE then completes a receive.")
    boolean immediate;

    @Option(
            names = {"-Q", "--cq-mod"},
            paramLabel = "COUNT",
            description = "Requests for each completion (default 100; 1 above 8K).")
    @Nullable
    Integer cqModeration;

    @Option(
            names = {"-I", "--inline_size"},
            paramLabel = "BYTES",
            converter = Size.Strtol.class,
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
            names = {"-L", "--hop_limit"},
            paramLabel = "HOPS",
            description = "The IP hop limit, or TTL (default 64; not with -R).")
    int hopLimit = ManualQpSetup.DEFAULT_HOP_LIMIT;

    @Option(
            names = {"-e", "--events"},
            description = "Sleep on completion events instead of polling (not a plain WRITE).")
    boolean events;

    @Option(
            names = {"-R", "--rdma_cm"},
            description = "Connect everything through rdma_cm.")
    boolean cmQueuePairs;

    @Option(
            names = {"-z", "--comm_rdma_cm", "--com_rdma_cm"},
            description = "Exchange the set-up through rdma_cm instead of TCP.")
    boolean cmExchange;

    @Option(
            names = "--warm-up",
            paramLabel = "SECONDS",
            description = "The longest warm-up, if the peer is jrxe too (default 4; 0 for none).")
    double warmUpSeconds = 4;

    @Option(
            names = "--wait_destroy",
            paramLabel = "SECONDS",
            description = "Keep the queue pairs for so long at the end.")
    int secondsBeforeDestroy;

    @Mixin
    ReportOptions report = new ReportOptions();

    @Option(
            names = {"-V", "--version"},
            description = "Show the perftest version that this program speaks.")
    boolean version;

    PerftestOptions(Verb verb, boolean latency) {
        this.verb = verb;
        this.latency = latency;
        iterations = verb == Verb.WRITE && !latency ? 5000 : 1000;
        txDepth = latency ? 1 : 128;
    }

    void check() {
        allSizes &= !endless;
        reads = Math.min(reads, MAX_READS);
        requireRange("-n", iterations, 5, 1L << 32);
        requireRange("-q", queuePairs, 1, MAX_QUEUE_PAIRS);
        requireRange("-t", txDepth, 1, 15000);
        requireRange("-r", receiveDepth(), 1, 16384);
        requireRange("-l", postList, 1, sendDepth());
        requireRange("-Q", moderation(), 1, 15000);
        requireRange("-o", reads, 1, MAX_READS);
        requireRange("--recv_post_list", receiveList, 1, receiveDepth());
        requireRange("-I", inline, 0, MAX_INLINE);
        requireRange("-L", hopLimit, 1, 255);
        requireRange("--wait_destroy", secondsBeforeDestroy, 0, Integer.MAX_VALUE);
        requireRange("-u", ackTimeout(), 0, 31);
        requireRange("-T", trafficClass, 0, 255);
        requireRange("--retry_count", retryCount, 0, ManualQpSetup.MAX_RETRIES);
        requireRange("-s", largestSize(), 1, Integer.MAX_VALUE - ManualQpSetup.GRH_BYTES);
        if (seconds != null) {
            requireRange("-D", seconds, 1, Integer.MAX_VALUE);
            requireRange("-f", marginSeconds(), 0, (seconds - 1) / 2);
        }
        if (mtu != null) {
            ManualQpSetup.mtuOf(mtu);
        }
        if (!(warmUpSeconds >= 0)) {
            throw Failure.misuse("--warm-up cannot be negative");
        }
        refuse(
                endless && (latency || (bidirectional && takesReceives())),
                "--run_infinitely is for bandwidth tests, and with -b for those without receives");
        refuse(!latency && (report.listsSamples() || report.cycles), "-H, -U and -C are for latency tests");
        refuse(
                report.listsSamples() && (isTimed() || iterations > MAX_SAMPLES),
                "-H and -U need -n, of at most " + MAX_SAMPLES);
        refuse(immediate && verb.fetches(), "only a WRITE or a SEND has an immediate");
        refuse(latency && (bidirectional || queuePairs > 1 || postList > 1), "-b, -q and -l are for bandwidth tests");
        refuse(seconds != null && allSizes, "-D cannot be combined with -a");
        refuse(!isTimed() && iterations % postList != 0, "-n must be a multiple of -l");
        refuse(postList > 1 && postList % moderation() != 0, "-l must be a multiple of -Q");
        refuse(verb == Verb.ATOMIC && largestSize() != Long.BYTES, "an atomic has 8 bytes: -s and -a do not apply");
        refuse(
                verb == Verb.WRITE && events && !immediate,
                "-e does not apply to WRITE, which completes nothing at the peer");
        refuse(!takesReceives() && sharedQueue, "--use-srq is for SEND and --write_with_imm");
        refuse(verb != Verb.SEND && type == QpType.UD, "-c UD is for SEND");
        refuse(verb.fetches() && type == QpType.UC, "-c UC is for SEND and WRITE");
        refuse(cmQueuePairs && type == QpType.UC, "-R cannot connect -c UC");
        refuse(
                report.output != null && latency != (report.output == ReportOptions.Output.LATENCY),
                "--output names a figure of another test");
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
        return takesReceives() && (!leads() || twoWay());
    }

    /** Whether each message completes a receive. */
    boolean takesReceives() {
        return verb == Verb.SEND || immediate;
    }

    boolean isTimed() {
        return seconds != null || endless;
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
        return isTimed() ? txDepth : (int) Math.min(txDepth, iterations);
    }

    int receiveDepth() {
        if (rxDepth != null) {
            return rxDepth;
        }
        // Nothing holds an unreliable sender back, so a missing receive is a lost message.
        int depth = type == QpType.RC || latency ? 512 : Math.max(512, MAX_UNRELIABLE_RECEIVES / queuePairs);
        return !isTimed() && type == QpType.RC ? (int) Math.min(depth, iterations) : depth;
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

    static final class Service implements ITypeConverter<QpType> {
        @Override
        public QpType convert(String text) {
            return Arrays.stream(QpType.values())
                    .filter(service -> service.name().equalsIgnoreCase(text.strip()))
                    .findFirst()
                    .orElseThrow(() -> new TypeConversionException(
                            text + " is not supported: jrxe has RC, UC and UD, as rxe does"));
        }
    }
}
