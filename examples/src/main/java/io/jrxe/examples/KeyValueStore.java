package io.jrxe.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jrxe.ucma.Endpoint;
import io.jrxe.ucma.EndpointListener;
import io.jrxe.ucma.Endpoints;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.RemoteRegion;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;
import java.util.zip.CRC32C;

/**
 * A hash table whose clients look keys up by READs alone, and send only their updates to the server's code.
 *
 * <p>Usage: {@code serve HOST}, {@code put HOST KEY VALUE} or {@code get HOST KEY}.
 */
public final class KeyValueStore {
    static final int PORT = 7472;
    private static final int SLOT = 256;
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    private KeyValueStore() {}

    public static void main(String[] args) throws InterruptedException {
        var address = new InetSocketAddress(args[1], PORT);
        try (var rdma = Endpoints.create()) {
            switch (args[0]) {
                case "serve" -> {
                    new Server(rdma.listen(address), 4096).start();
                    System.out.println("Serving");
                    Thread.currentThread().join();
                }
                case "put" -> new Client(rdma.connect(address, TIMEOUT)).put(args[2], args[3]);
                case "get" ->
                    System.out.println(new Client(rdma.connect(address, TIMEOUT))
                            .get(args[2])
                            .orElse("(none)"));
                default -> throw new IllegalArgumentException(args[0] + " is not serve, put or get");
            }
        }
    }

    /** A slot's contents: a checksum of the rest, the two lengths, the key and the value. No key means free. */
    record Entry(String key, String value) {
        static final Entry FREE = new Entry("", "");

        /** Empty if the checksum is wrong, as it is when a READ overlaps an update. */
        static Optional<Entry> decode(ByteBuffer slot) {
            if (slot.remaining() != SLOT || slot.getInt(0) != checksum(slot)) {
                return Optional.empty();
            }
            int keyLength = Byte.toUnsignedInt(slot.get(4));
            int valueLength = Byte.toUnsignedInt(slot.get(5));
            return Optional.of(new Entry(
                    UTF_8.decode(slot.slice(6, keyLength)).toString(),
                    UTF_8.decode(slot.slice(6 + keyLength, valueLength)).toString()));
        }

        ByteBuffer encode() {
            byte[] keyBytes = key.getBytes(UTF_8);
            byte[] valueBytes = value.getBytes(UTF_8);
            if (6 + keyBytes.length + valueBytes.length > SLOT) {
                throw new IllegalArgumentException("A key and its value may have " + (SLOT - 6) + " bytes together");
            }
            ByteBuffer slot = ByteBuffer.allocate(SLOT).position(4);
            slot.put((byte) keyBytes.length)
                    .put((byte) valueBytes.length)
                    .put(keyBytes)
                    .put(valueBytes);
            return slot.putInt(0, checksum(slot.clear()));
        }

        /** Linear probing stops at the key, or at a free slot. */
        boolean endsSearchFor(String wanted) {
            return key.isEmpty() || key.equals(wanted);
        }

        private static int checksum(ByteBuffer slot) {
            var crc = new CRC32C();
            crc.update(slot.slice(4, SLOT - 4));
            return (int) crc.getValue();
        }
    }

    private static int offsetOf(String key, int probe, int slots) {
        return Math.floorMod((long) key.hashCode() + probe, slots) * SLOT;
    }

    static final class Server {
        private final EndpointListener listener;
        private final int slots;
        private final ByteBuffer table;

        Server(EndpointListener listener, int slots) {
            this.listener = listener;
            this.slots = slots;
            table = ByteBuffer.allocateDirect(slots * SLOT);
            for (int i = 0; i < slots; i++) {
                table.put(i * SLOT, Entry.FREE.encode(), 0, SLOT);
            }
        }

        void start() {
            MemoryRegion shared = listener.protectionDomain().register(table, Access.REMOTE_READ);
            listener.serve(
                    request -> answerUpdates(request.accept(shared.remote().toBytes())));
        }

        private void answerUpdates(Endpoint client) {
            var unused = client.receiveAsync()
                    .thenApply(update -> store(Entry.decode(update.data()).orElseThrow()))
                    .thenCompose(stored -> client.sendAsync(UTF_8.encode(stored ? "stored" : "full")))
                    .whenComplete((sent, failure) -> {
                        if (failure == null) {
                            answerUpdates(client);
                        } else {
                            client.close();
                        }
                    });
        }

        private synchronized boolean store(Entry entry) {
            for (int probe = 0; probe < slots; probe++) {
                int offset = offsetOf(entry.key(), probe, slots);
                if (Entry.decode(table.slice(offset, SLOT)).orElseThrow().endsSearchFor(entry.key())) {
                    table.put(offset, entry.encode(), 0, SLOT);
                    return true;
                }
            }
            return false;
        }
    }

    static final class Client {
        private static final int ATTEMPTS = 1000;

        private final Endpoint server;
        private final RemoteRegion table;

        Client(Endpoint server) {
            this.server = server;
            table = RemoteRegion.readFrom(ByteBuffer.wrap(server.privateData()));
        }

        void put(String key, String value) throws InterruptedException {
            if (key.isEmpty()) {
                throw new IllegalArgumentException("The key is empty");
            }
            server.send(new Entry(key, value).encode(), TIMEOUT);
            if (!server.receive(TIMEOUT).text().equals("stored")) {
                throw new IllegalStateException("The table is full");
            }
        }

        Optional<String> get(String key) throws InterruptedException {
            int slots = (int) (table.length() / SLOT);
            for (int probe = 0; probe < slots; probe++) {
                Entry entry = readEntry(offsetOf(key, probe, slots));
                if (entry.endsSearchFor(key)) {
                    return entry.key().isEmpty() ? Optional.empty() : Optional.of(entry.value());
                }
            }
            return Optional.empty();
        }

        private Entry readEntry(int offset) throws InterruptedException {
            ByteBuffer slot = ByteBuffer.allocate(SLOT);
            for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
                server.read(table.slice(offset, SLOT), slot, TIMEOUT);
                Optional<Entry> entry = Entry.decode(slot);
                if (entry.isPresent()) {
                    return entry.get();
                }
            }
            throw new IllegalStateException("The slot at " + offset + " never has a valid checksum");
        }
    }
}
