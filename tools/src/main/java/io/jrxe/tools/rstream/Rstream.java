package io.jrxe.tools.rstream;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.netty.RdmaChannelOption;
import io.jrxe.tools.common.Addresses;
import io.jrxe.tools.common.Cm;
import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.Host;
import io.jrxe.tools.common.OtherOptions;
import io.jrxe.tools.common.Size;
import io.jrxe.tools.common.Timeouts;
import io.jrxe.tools.common.Tool;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** rstream: each end in turn sends over an rsocket, for a table of latencies and bandwidths. */
public final class Rstream extends Tool {
    private static final int DEFAULT_SIZE = 1000;
    private static final int DEFAULT_TRANSFERS = 1000;
    private static final int KEEPALIVES_PER_TIMEOUT = 3;

    @Option(names = "-s", paramLabel = "ADDRESS", description = "The server's address. Without it, be the server.")
    @Nullable
    String server;

    @Option(names = "-b", paramLabel = "ADDRESS", description = "The local address, as --device.")
    @Nullable
    String source;

    @Option(names = "-f", paramLabel = "FORMAT", description = "The addresses' format: name, ip or ipv6. Ignored.")
    String format = "name";

    @Option(
            names = "-B",
            paramLabel = "BYTES",
            converter = Size.class,
            description = "The size of the send and receive buffers (default: they follow the traffic).")
    int bufferSize;

    @Option(names = "-I", paramLabel = "COUNT", description = "Run one test, of so many iterations (default 1).")
    @Nullable
    Integer iterations;

    @Option(names = "-C", paramLabel = "COUNT", description = "Run one test, of so many transfers (default 1000).")
    @Nullable
    Integer transfers;

    @Option(
            names = "-S",
            paramLabel = "BYTES",
            description = "Run one test, with transfers of this size (default 1000); or, with 'all', a longer table.")
    @Nullable
    String size;

    @Option(names = "-p", paramLabel = "PORT", description = "The rdma_cm port (default 7471).")
    int port = 7471;

    @Option(names = "-k", paramLabel = "SECONDS", description = "The time between keepalives (default 10).")
    int keepAlive;

    @Option(
            names = "-T",
            paramLabel = "OPTION",
            converter = TestOption.Reader.class,
            description = "v or verify: check the data. s or sockets, f or fork: use TCP. Ignored: a or async, b or"
                    + " blocking, n or nonblocking, r or resolve.")
    List<TestOption> testOptions = new ArrayList<>();

    @Override
    protected OtherOptions otherOptions() {
        return new OtherOptions().ignore("every write is copied", "-i=");
    }

    @Override
    protected void run(Host host) throws InterruptedException {
        if (format.toLowerCase(Locale.ROOT).startsWith("gid")) {
            throw Failure.misuse("-f gid is not supported: RoCEv2 names its peers by IP address");
        }
        Failure.requireRange("-p", port, server == null ? 0 : 1, 65535);
        Failure.requireRange("-k", keepAlive, 0, 86_400);
        List<List<StreamTest>> connections = plan();
        host.preferDevice(source);
        boolean tcp = testOptions.contains(TestOption.SOCKETS) || testOptions.contains(TestOption.FORK);
        StreamSockets sockets = host.own(new StreamSockets(host, tcp ? null : Cm.open(host), options(tcp)));
        InetSocketAddress remote = server == null ? null : new InetSocketAddress(Addresses.host(server), port);
        if (remote == null) {
            sockets.listen(port);
        }
        out().println(StreamTest.HEADING);
        BytePattern pattern = new BytePattern();
        Channel channel = null;
        for (List<StreamTest> tests : connections) {
            if (keepAlive > 0) {
                say("Keepalive: ON%n  time: %d", keepAlive);
            }
            channel = remote == null ? sockets.accept(channel) : sockets.connect(remote);
            boolean verifies = testOptions.contains(TestOption.VERIFY);
            runOn(channel, new StreamRun(tests, remote != null, pattern, verifies, out()::println));
        }
    }

    /** The tests of each connection. */
    private List<List<StreamTest>> plan() {
        boolean allSizes = "all".equalsIgnoreCase(size);
        if (iterations == null && transfers == null && (size == null || allSizes)) {
            List<Integer> sizes = StreamTest.sizes(allSizes);
            return List.of(
                    sizes.stream().map(StreamTest::latency).toList(),
                    sizes.stream().map(StreamTest::bandwidth).toList());
        }
        StreamTest custom = new StreamTest(
                "custom",
                size == null || allSizes ? DEFAULT_SIZE : sizeOf(size),
                requireNonNullElse(transfers, DEFAULT_TRANSFERS),
                requireNonNullElse(iterations, 1));
        Failure.requireRange("-S", custom.size(), 1, Integer.MAX_VALUE);
        Failure.requireRange("-C", custom.transfers(), 1, Integer.MAX_VALUE);
        Failure.requireRange("-I", custom.iterations(), 1, Integer.MAX_VALUE);
        return List.of(List.of(custom));
    }

    private int sizeOf(String text) {
        try {
            return new Size().convert(text);
        } catch (TypeConversionException e) {
            throw Failure.misuse("Invalid value for option '-S': " + e.getMessage());
        }
    }

    private Map<ChannelOption<Integer>, Integer> options(boolean tcp) {
        Map<ChannelOption<Integer>, Integer> options = new HashMap<>();
        if (bufferSize > 0) {
            options.put(ChannelOption.SO_SNDBUF, bufferSize);
            options.put(ChannelOption.SO_RCVBUF, bufferSize);
        }
        if (!tcp) {
            // The stack closes straight after the channel, so the last bytes must have arrived by then.
            options.put(ChannelOption.SO_LINGER, (int) Timeouts.SILENCE.toSeconds());
        }
        if (!tcp && keepAlive > 0) {
            options.put(RdmaChannelOption.PEER_TIMEOUT_MILLIS, KEEPALIVES_PER_TIMEOUT * keepAlive * 1000);
        }
        return options;
    }

    private void runOn(Channel channel, StreamRun run) throws InterruptedException {
        channel.pipeline().addLast(run);
        try {
            do {
                try {
                    run.done.get(Timeouts.SILENCE.toSeconds(), SECONDS);
                    close(channel);
                    return;
                } catch (TimeoutException e) {
                    // A long test is no silence.
                }
            } while (run.hasMoved());
            throw Timeouts.silence(StreamRun.peerOf(channel), Timeouts.SILENCE);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof Failure known
                    ? known
                    : new Failure(StreamRun.peerOf(channel).name() + ": "
                            + requireNonNull(e.getCause()).getMessage());
        }
    }

    /** The client goes first: with {@code -T a}, Linux's fails if the hang-up comes together with the last bytes. */
    private void close(Channel channel) throws InterruptedException {
        if (server == null) {
            channel.config().setAutoRead(true);
            channel.closeFuture().await(Timeouts.FIRST_ANSWER.toMillis());
        }
        channel.close().await();
    }
}
