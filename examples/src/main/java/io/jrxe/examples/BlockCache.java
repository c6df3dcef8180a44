package io.jrxe.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jrxe.ucma.Endpoint;
import io.jrxe.ucma.EndpointListener;
import io.jrxe.ucma.Endpoints;
import io.jrxe.ucma.Message;
import io.jrxe.verbs.RdmaException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * A cache of blocks of up to megabytes on several nodes. Each block is on two, so any node may be killed and come back empty.
 *
 * <p>Usage: {@code serve NODE}, {@code put KEY FILE NODE...} or {@code get KEY FILE NODE...}, where a NODE is HOST:PORT.
 */
public final class BlockCache {
    private static final Duration TIMEOUT = Duration.ofSeconds(5);
    private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

    // A message's immediate data. A request holds the key's length, the key, and for a PUT the block.
    private static final int PUT = 0;
    private static final int GET = 1;
    private static final int OK = 2;
    private static final int ABSENT = 3;

    private BlockCache() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        try (var rdma = Endpoints.create()) {
            if (args[0].equals("serve")) {
                var listener = rdma.listen(address(args[1]));
                new Node().serve(listener);
                Runtime.getRuntime().addShutdownHook(new Thread(() -> shutDown(rdma)));
                System.out.println("Serving on port " + listener.localAddress().getPort());
                Thread.currentThread().join();
            }
            var client = new Client(
                    rdma, Stream.of(args).skip(3).map(BlockCache::address).toList());
            switch (args[0]) {
                case "put" -> client.put(args[1], ByteBuffer.wrap(Files.readAllBytes(Path.of(args[2]))));
                case "get" ->
                    Files.write(
                            Path.of(args[2]), client.get(args[1]).orElseThrow().array());
                default -> throw new IllegalArgumentException(args[0] + " is not serve, put or get");
            }
        }
    }

    static final class Node {
        private final Map<ByteBuffer, ByteBuffer> blocks = new ConcurrentHashMap<>();

        void serve(EndpointListener listener) {
            listener.serve(request -> answerNext(request.accept()));
        }

        private void answerNext(Endpoint client) {
            var unused = client.receiveAsync()
                    .thenCompose(request -> answer(client, request))
                    .whenComplete((sent, failure) -> {
                        if (failure == null) {
                            answerNext(client);
                        } else {
                            client.close();
                        }
                    });
        }

        private CompletableFuture<?> answer(Endpoint client, Message request) {
            ByteBuffer data = request.data();
            ByteBuffer key = data.slice(Integer.BYTES, data.getInt(0));
            if (request.immediate().orElseThrow() == PUT) {
                blocks.put(key, data.position(Integer.BYTES + key.remaining()));
                return client.sendWithImmediateAsync(NOTHING, OK);
            }
            ByteBuffer block = blocks.get(key);
            return client.sendWithImmediateAsync(block == null ? NOTHING : block, block == null ? ABSENT : OK);
        }
    }

    /** For one thread. */
    static final class Client {
        private final Endpoints rdma;
        private final List<InetSocketAddress> nodes;
        private final Map<InetSocketAddress, Endpoint> connections = new HashMap<>();

        Client(Endpoints rdma, List<InetSocketAddress> nodes) {
            this.rdma = rdma;
            this.nodes = nodes;
        }

        /** A key's block never changes, so a node that misses a PUT holds nothing stale. */
        void put(String key, ByteBuffer block) throws InterruptedException {
            boolean stored = false;
            for (InetSocketAddress node : homesOf(key)) {
                stored |= call(node, PUT, request(key, block)).isPresent();
            }
            if (!stored) {
                throw new IllegalStateException("No node has taken " + key);
            }
        }

        Optional<ByteBuffer> get(String key) throws InterruptedException {
            for (InetSocketAddress node : homesOf(key)) {
                Optional<Message> reply = call(node, GET, request(key, NOTHING));
                if (reply.isPresent() && reply.get().immediate().orElseThrow() == OK) {
                    return reply.map(Message::data);
                }
            }
            return Optional.empty();
        }

        private Optional<Message> call(InetSocketAddress node, int type, ByteBuffer request)
                throws InterruptedException {
            Endpoint endpoint = connections.get(node);
            try {
                if (endpoint == null || endpoint.isClosed()) {
                    endpoint = rdma.connect(node, TIMEOUT);
                    connections.put(node, endpoint);
                }
                endpoint.sendWithImmediate(request, type, TIMEOUT);
                return Optional.of(endpoint.receive(TIMEOUT));
            } catch (RdmaException e) {
                System.err.println(e.getMessage());
                if (endpoint != null) {
                    endpoint.close(); // or a late reply would answer the next request
                }
                return Optional.empty();
            }
        }

        private List<InetSocketAddress> homesOf(String key) {
            int first = Math.floorMod(key.hashCode(), nodes.size());
            return List.of(nodes.get(first), nodes.get((first + 1) % nodes.size()));
        }

        private static ByteBuffer request(String key, ByteBuffer block) {
            byte[] name = key.getBytes(UTF_8);
            ByteBuffer request = ByteBuffer.allocate(Integer.BYTES + name.length + block.remaining());
            return request.putInt(name.length).put(name).put(block.duplicate()).flip();
        }
    }

    /** The replies that are on their way still arrive. */
    private static void shutDown(Endpoints rdma) {
        try {
            System.out.println(rdma.shutdown(TIMEOUT) ? "Shut down" : "Shut down with replies unsent");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static InetSocketAddress address(String node) {
        URI uri = URI.create("//" + node);
        return new InetSocketAddress(uri.getHost(), uri.getPort());
    }
}
