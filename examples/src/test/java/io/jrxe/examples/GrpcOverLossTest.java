package io.jrxe.examples;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.netty.GrpcSslContexts;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;
import io.jrxe.cma.ConnectionManager;
import io.jrxe.netty.RdmaSocketChannel;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.Rxe;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;

/** gRPC with TLS between two JVMs, at the two ends of {@code bench/slow-link/with-slow-link --loss 1}. */
@EnabledIfEnvironmentVariable(named = "ON_FAR", matches = ".+", disabledReason = "run by .ci/run, over a slow link")
@SuppressWarnings({"AddressSelection", "FutureReturnValueIgnored"})
class GrpcOverLossTest {
    private static final long SEED = 16;
    private static final int STREAMS = 4;
    private static final int MESSAGES = 100;

    private final EventLoopGroup group = new MultiThreadIoEventLoopGroup(2, EpollIoHandler.newFactory());
    private final ExecutorService callers = Executors.newFixedThreadPool(STREAMS);

    @AutoClose
    private final Rxe rxe = Rxe.create();

    @TempDir
    Path folder;

    private ManagedChannel channel;
    private Process server;

    @BeforeEach
    void connect() throws Exception {
        X509Bundle identity = new CertificateBuilder()
                .subject("CN=far")
                .addSanIpAddress(System.getenv("FAR"))
                .setIsCertificateAuthority(true)
                .buildSelfSigned();
        Path certificate = Files.writeString(folder.resolve("certificate.pem"), identity.getCertificatePEM());
        Files.writeString(folder.resolve("key.pem"), identity.getPrivateKeyPEM());
        startServer();
        channel = GrpcLetters.client(far(), group)
                .channelFactory(RdmaSocketChannel.factory(ConnectionManager.create(rxe)))
                .sslContext(GrpcSslContexts.forClient()
                        .trustManager(certificate.toFile())
                        .build())
                .build();
    }

    @AfterEach
    void stop() throws InterruptedException {
        callers.shutdownNow();
        channel.shutdownNow().awaitTermination(10, SECONDS);
        group.shutdownGracefully(0, 5, SECONDS).sync();
        server.destroyForcibly().waitFor();
    }

    @Test
    void everyByteIsRight() throws Exception {
        List<Callable<Long>> streams = LongStream.range(SEED, SEED + STREAMS)
                .<Callable<Long>>mapToObj(seed -> () -> stream(seed, MESSAGES))
                .toList();
        long bytes = 0;
        for (var done : callers.invokeAll(streams)) {
            bytes += done.get();
        }

        Device device = rxe.devices().get(0);
        System.out.printf(
                "Seed %d: %d bytes each way, %d packets sent, %d kept behind a loss%n",
                SEED, bytes, device.counter(Counter.SENT_PKTS), device.counter(Counter.KEPT_OUT_OF_ORDER));
        assertThat(device.counter(Counter.SENT_PKTS)).isGreaterThan(bytes / 4096);
        assertThat(device.counter(Counter.KEPT_OUT_OF_ORDER))
                .as("the loss was real")
                .isPositive();
    }

    @Test
    void aKilledServerFailsItsCallsAndIsFoundAgain() throws Exception {
        var waiting = newCall();
        waiting.write(new byte[] {'a'});
        assertThat(waiting.read()).containsExactly('A');

        server.destroyForcibly().waitFor();
        assertThatExceptionOfType(StatusException.class)
                .isThrownBy(waiting::read)
                .satisfies(failure -> {
                    assertThat(failure.getStatus().getCode()).isEqualTo(Status.Code.UNAVAILABLE);
                    assertThat(failure).hasStackTraceContaining("process has gone");
                });

        startServer();
        assertThat(stream(SEED, 5)).isPositive();
    }

    private long stream(long seed, int messages) throws Exception {
        SplittableRandom random = new SplittableRandom(seed);
        var call = newCall();
        long bytes = 0;
        for (int i = 0; i < messages; i++) {
            byte[] text = new byte[1 + random.nextInt(1 << random.nextInt(10, 22))];
            byte[] capitals = new byte[text.length];
            for (int at = 0; at < text.length; at++) {
                int letter = random.nextInt(26);
                text[at] = (byte) ('a' + letter);
                capitals[at] = (byte) ('A' + letter);
            }
            call.write(text);
            assertThat(Arrays.mismatch(call.read(), capitals))
                    .as("seed %d, message %d", seed, i)
                    .isEqualTo(-1);
            bytes += text.length;
        }
        call.halfClose();
        assertThat(call.read()).isNull();
        return bytes;
    }

    private BlockingClientCall<byte[], byte[]> newCall() {
        return ClientCalls.blockingBidiStreamingCall(
                channel, GrpcLetters.CAPITALIZE, CallOptions.DEFAULT.withWaitForReady());
    }

    private void startServer() throws IOException {
        server = Jvm.start(List.of(System.getenv("ON_FAR").split(" ", -1)), TlsServer.class, folder.toString());
        assertThat(Jvm.output(server).findFirst()).contains("ready");
    }

    private static InetSocketAddress far() {
        return new InetSocketAddress(System.getenv("FAR"), 7471);
    }

    static final class TlsServer {
        public static void main(String[] folder) throws IOException, InterruptedException {
            Server server = GrpcLetters.server(far(), new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory()))
                    .useTransportSecurity(new File(folder[0], "certificate.pem"), new File(folder[0], "key.pem"))
                    .build()
                    .start();
            System.out.println("ready");
            server.awaitTermination();
        }

        private TlsServer() {}
    }
}
