package io.jrxe.ucma;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A server and its clients on real sockets, together in a JVM of 256 MiB. */
@Timeout(180)
class SmallHeapTest {
    @Test
    @Tag("long")
    void itHoldsThousandsOfIdleEndpointsWhileHundredsSendTheLongestMessage() throws Exception {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Process child = new ProcessBuilder(
                        java,
                        "-Xmx256m",
                        "-XX:+ExitOnOutOfMemoryError",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Fleet.class.getName())
                .redirectErrorStream(true)
                .start();
        try {
            assertThat(new String(child.getInputStream().readAllBytes(), UTF_8)).contains("200 whole, 5000 open");
            assertThat(child.waitFor()).isZero();
        } finally {
            child.destroyForcibly();
        }
    }

    public static final class Fleet {
        private static final Duration TIMEOUT = Duration.ofMinutes(2);

        public static void main(String... unused) throws Exception {
            ByteBuffer message = ByteBuffer.allocate(16 << 20);
            new Random(1).nextBytes(message.array());
            try (Endpoints servers = Endpoints.create();
                    Endpoints clients = Endpoints.create()) {
                EndpointListener listener = servers.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
                List<Endpoint> senders = new ArrayList<>();
                List<Endpoint> readers = new ArrayList<>();
                for (int i = 0; i < 5000; i++) {
                    var connecting = clients.connectAsync(listener.localAddress(), EndpointOptions.defaults(), TIMEOUT);
                    readers.add(listener.accept(TIMEOUT));
                    senders.add(connecting.join());
                }
                List<CompletableFuture<Boolean>> results = new ArrayList<>();
                for (int i = 0; i < 200; i++) {
                    results.add(readers.get(i)
                            .receiveAsync()
                            .thenApply(got -> got.data().equals(message)));
                    var unusedSend = senders.get(i).sendAsync(message);
                }
                long whole = results.stream().filter(CompletableFuture::join).count();
                long open =
                        readers.stream().filter(reader -> !reader.isClosed()).count();
                System.out.println(whole + " whole, " + open + " open");
            }
        }

        private Fleet() {}
    }
}
