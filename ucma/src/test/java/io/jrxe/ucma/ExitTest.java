package io.jrxe.ucma;

import static io.jrxe.ucma.EndpointThreadsTest.onAnyUdpPort;
import static io.jrxe.ucma.TwoHosts.TIMEOUT;
import static io.jrxe.ucma.TwoHosts.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.internal.Internals;
import io.jrxe.internal.link.SocketLink;
import io.jrxe.internal.spi.Link;
import io.jrxe.verbs.Rxe;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A JVM that exits straight after {@code receive}, when it has been answering so fast that it holds its ACKs. */
@Tag("long")
class ExitTest {
    private static final int ECHOES = 30_000;

    @ParameterizedTest
    @ValueSource(strings = {"return", "exit"})
    void theLastMessageIsAcknowledged(String how) throws Exception {
        try (Rxe rxe = onAnyUdpPort();
                EndpointListener listener =
                        Endpoints.create(rxe).listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 7471))) {
            int udpPort = listener.protectionDomain().device().address().getPort();
            Process child = new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "java")
                                    .toString(),
                            "--enable-native-access=ALL-UNNAMED",
                            "-XX:TieredStopAtLevel=1",
                            "-cp",
                            System.getProperty("java.class.path"),
                            Echo.class.getName(),
                            String.valueOf(udpPort),
                            how)
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            try (Endpoint echo = listener.accept(TIMEOUT)) {
                for (int i = 0; i < ECHOES; i++) {
                    echo.send(text("again"), TIMEOUT);
                    echo.receive(TIMEOUT);
                }
                echo.send(text(""), TIMEOUT);
                assertThat(child.waitFor()).isZero();
            } finally {
                child.destroyForcibly();
            }
        }
    }

    /** It closes nothing. */
    static final class Echo {
        public static void main(String[] arguments) throws InterruptedException {
            EndpointOptions options = EndpointOptions.builder()
                    .configureId(id -> id.setPeerUdpPort(Integer.parseInt(arguments[0])))
                    .build();
            Endpoint peer = Endpoints.create(onAnyUdpPort())
                    .connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), 7471), options, TIMEOUT);
            Link link = Internals.DEVICE.of(peer.protectionDomain().device()).link;
            Runnable stall = new Semaphore(0)::acquireUninterruptibly;
            for (Message message = peer.receive(TIMEOUT); message.length() > 0; message = peer.receive(TIMEOUT)) {
                peer.send(message.data(), TIMEOUT);
            }
            // Else the background thread would take over, and send the ACK, in the few milliseconds that an exit takes.
            ((SocketLink<?>) link).background.execute(stall);
            if (arguments[1].equals("exit")) {
                System.exit(0);
            }
        }
    }
}
