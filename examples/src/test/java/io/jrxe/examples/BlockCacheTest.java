package io.jrxe.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.ucma.Endpoints;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Three nodes in JVMs of their own, on real sockets. */
@Timeout(120)
class BlockCacheTest {
    private final List<Process> processes = new ArrayList<>();

    @AfterEach
    void killNodes() {
        processes.forEach(Process::destroyForcibly);
    }

    @Test
    void aNodeIsKilledAndComesBack() throws IOException, InterruptedException {
        List<InetSocketAddress> nodes = List.of(startNode(0), startNode(0), startNode(0));
        try (Endpoints rdma = Endpoints.create()) {
            BlockCache.Client cache = new BlockCache.Client(rdma, nodes);
            for (int i = 0; i < 3; i++) {
                cache.put("" + i, block(i));
            }

            processes.get(0).destroyForcibly().waitFor();
            for (int i = 0; i < 3; i++) {
                assertThat(cache.get("" + i)).contains(block(i));
            }

            startNode(nodes.get(0).getPort());
            for (int i = 3; i < 6; i++) {
                cache.put("" + i, block(i));
            }
            processes.get(1).toHandle().destroy();
            assertThat(Jvm.output(processes.get(1))).contains("Shut down");
            for (int i = 3; i < 6; i++) {
                assertThat(cache.get("" + i))
                        .as("one of these is only on the node that came back")
                        .contains(block(i));
            }
            assertThat(cache.get("other")).isEmpty();
        }
    }

    private InetSocketAddress startNode(int port) throws IOException {
        Process node = Jvm.start(BlockCache.class, "serve", "127.0.0.1:" + port);
        processes.add(node);
        String serving = Jvm.output(node)
                .filter(line -> line.startsWith("Serving"))
                .findFirst()
                .orElseThrow();
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(serving.replaceAll("\\D", "")));
    }

    private static ByteBuffer block(int seed) {
        byte[] bytes = new byte[(seed << 20) + 5000];
        new Random(seed).nextBytes(bytes);
        return ByteBuffer.wrap(bytes);
    }
}
