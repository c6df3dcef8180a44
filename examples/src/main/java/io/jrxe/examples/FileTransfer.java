package io.jrxe.examples;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.jrxe.ucma.Endpoint;
import io.jrxe.ucma.EndpointListener;
import io.jrxe.ucma.Endpoints;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.RemoteRegion;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Copies a file of any size from one mapping into another. The server registers it once, and then only accepts.
 *
 * <p>Usage: {@code serve HOST FILE} or {@code fetch HOST NEW_FILE}.
 */
public final class FileTransfer {
    static final int PORT = 7473;
    private static final int PIECE = 64 << 20;
    private static final int SHA_256_BYTES = 32;

    private FileTransfer() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        var address = new InetSocketAddress(args[1], PORT);
        try (var rdma = Endpoints.create()) {
            switch (args[0]) {
                case "serve" -> {
                    serve(rdma.listen(address), Path.of(args[2]));
                    System.out.println("Serving");
                    Thread.currentThread().join();
                }
                case "fetch" -> {
                    long length = fetch(rdma.connect(address, Duration.ofSeconds(10)), Path.of(args[2]));
                    System.out.println("Fetched " + length + " bytes, and their SHA-256 is right");
                }
                default -> throw new IllegalArgumentException(args[0] + " is not serve or fetch");
            }
        }
    }

    static void serve(EndpointListener listener, Path file) throws IOException {
        List<ByteBuffer> pieces;
        try (FileChannel channel = FileChannel.open(file)) {
            pieces = map(channel, MapMode.READ_ONLY, channel.size());
        }
        MemoryRegion region = listener.protectionDomain()
                .region()
                .buffers(pieces)
                .access(Access.REMOTE_READ)
                .register();
        byte[] offer = ByteBuffer.allocate(RemoteRegion.BYTES + SHA_256_BYTES)
                .put(region.remote().toBytes())
                .put(sha256(pieces))
                .array();
        listener.serve(request -> {
            var unused = request.accept(offer).whenClosed().thenAccept(why -> System.out.println(why.getMessage()));
        });
    }

    static long fetch(Endpoint server, Path file) throws IOException {
        ByteBuffer offer = ByteBuffer.wrap(server.privateData());
        RemoteRegion remote = RemoteRegion.readFrom(offer);
        List<ByteBuffer> pieces;
        try (FileChannel channel = FileChannel.open(file, CREATE_NEW, READ, WRITE)) {
            pieces = map(channel, MapMode.READ_WRITE, remote.length());
        }
        List<CompletableFuture<?>> reads = new ArrayList<>();
        for (ByteBuffer piece : pieces) {
            reads.add(server.readAsync(remote.slice((long) reads.size() * PIECE, piece.remaining()), piece));
        }
        reads.forEach(CompletableFuture::join);
        if (!ByteBuffer.wrap(sha256(pieces)).equals(offer.slice(RemoteRegion.BYTES, SHA_256_BYTES))) {
            throw new IOException("The checksum of " + file + " is wrong: the original has changed");
        }
        return remote.length();
    }

    /** One buffer holds under 2 GiB, but a region can be made of many. */
    private static List<ByteBuffer> map(FileChannel channel, MapMode mode, long length) throws IOException {
        List<ByteBuffer> pieces = new ArrayList<>();
        for (long offset = 0; offset == 0 || offset < length; offset += PIECE) {
            pieces.add(channel.map(mode, offset, Math.min(PIECE, length - offset)));
        }
        return pieces;
    }

    private static byte[] sha256(List<ByteBuffer> pieces) {
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            pieces.forEach(piece -> digest.update(piece.duplicate()));
            return digest.digest();
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("Every JDK has SHA-256", e);
        }
    }
}
