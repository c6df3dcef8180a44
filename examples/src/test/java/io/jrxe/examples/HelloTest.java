package io.jrxe.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** Two JVMs on real sockets. That each exits shows that no thread of ours keeps one alive. */
class HelloTest {
    @Test
    void theClientReadsTheGreetingAndThanksTheServer() throws IOException, InterruptedException {
        Process server = Jvm.start(HelloServer.class);
        try (BufferedReader serverOutput = server.inputReader(UTF_8)) {
            assertThat(serverOutput.readLine()).isEqualTo("Waiting for a client");
            Process client = Jvm.start(HelloClient.class);

            assertThat(client.inputReader(UTF_8).lines()).containsExactly("Hello from the server's memory");
            assertThat(serverOutput.lines()).containsExactly("Thanks from the client");
            assertThat(client.waitFor()).isZero();
            assertThat(server.waitFor()).isZero();
        } finally {
            server.destroyForcibly();
        }
    }
}
