package io.jrxe.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jrxe.sim.SimulatedNetwork;
import io.jrxe.ucma.Endpoint;
import io.jrxe.ucma.Endpoints;
import io.jrxe.verbs.RdmaException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The examples that serve many clients, on the simulated network. */
class ServersTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    private static final InetSocketAddress ADDRESS = new InetSocketAddress("192.0.2.1", 7000);
    private static final int READ_REQUEST = 0x0c;

    private final SimulatedNetwork network = SimulatedNetwork.create(7);
    private final Endpoints server = Endpoints.create(network.newHost("192.0.2.1"));
    private final Endpoints clients = Endpoints.create(network.newHost("192.0.2.2"));

    @TempDir
    Path folder;

    @AfterEach
    void close() {
        network.close();
    }

    @Test
    void oneClientReadsWhatAnotherStoredWithoutSendingAnything() throws InterruptedException {
        new KeyValueStore.Server(server.listen(ADDRESS), 3).start();
        var writer = new KeyValueStore.Client(connect());
        var reader = new KeyValueStore.Client(connect());
        // These two keys have one hash code.
        writer.put("Aa", "old");
        writer.put("BB", "second");
        writer.put("Aa", "first");
        network.run(Duration.ofMillis(100));

        List<Integer> opcodes = new ArrayList<>();
        network.observe(packet -> {
            if (packet.destination().getAddress().equals(ADDRESS.getAddress())) {
                opcodes.add(packet.opcode());
            }
        });
        assertThat(reader.get("Aa")).contains("first");
        assertThat(reader.get("BB")).contains("second");
        assertThat(reader.get("other")).isEmpty();
        assertThat(opcodes).containsOnly(READ_REQUEST);

        writer.put("third", "fits");
        assertThatThrownBy(() -> writer.put("fourth", "does not")).hasMessage("The table is full");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 300_001, (64 << 20) + 1})
    void aFileArrivesWhole(int size) throws IOException, InterruptedException {
        Path original = randomFile(size);
        FileTransfer.serve(server.listen(ADDRESS), original);

        assertThat(FileTransfer.fetch(connect(), folder.resolve("copy"))).isEqualTo(size);
        assertThat(Files.mismatch(original, folder.resolve("copy"))).isEqualTo(-1);
    }

    @Test
    void aFileThatChangesFailsItsChecksum() throws IOException {
        Path original = randomFile(10_000);
        FileTransfer.serve(server.listen(ADDRESS), original);
        Files.writeString(original, "changed", StandardOpenOption.WRITE);

        assertThatThrownBy(() -> FileTransfer.fetch(connect(), folder.resolve("copy")))
                .hasMessageContaining("checksum");
    }

    @Test
    void theCallbackServerEchoesAndOutlivesABadClient() throws InterruptedException {
        Queue<Runnable> tasks = new ArrayDeque<>();
        CallbackServer.listen(server.connectionManager(), ADDRESS, tasks::add);
        Endpoint bad = connect();
        Endpoint good = connect();

        assertThatThrownBy(() -> bad.send(ByteBuffer.allocate(5000), TIMEOUT)).isInstanceOf(RdmaException.class);
        for (int i = 0; i < 20; i++) {
            good.send(UTF_8.encode("echo " + i), TIMEOUT);
            while (!tasks.isEmpty()) {
                tasks.remove().run();
            }
            assertThat(good.receive(TIMEOUT).text()).isEqualTo("echo " + i);
        }
    }

    private Endpoint connect() throws InterruptedException {
        return clients.connect(ADDRESS, TIMEOUT);
    }

    private Path randomFile(int size) throws IOException {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return Files.write(folder.resolve("original"), bytes);
    }
}
