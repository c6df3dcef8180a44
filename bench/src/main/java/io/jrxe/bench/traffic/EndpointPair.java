package io.jrxe.bench.traffic;

import io.jrxe.ucma.Endpoint;
import io.jrxe.ucma.EndpointListener;
import io.jrxe.ucma.EndpointOptions;
import io.jrxe.ucma.Endpoints;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.RemoteRegion;
import io.jrxe.verbs.Rxe;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Two hosts in this process, connected by endpoints over real sockets. The near one makes blocking calls. */
public final class EndpointPair implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final InetAddress ADDRESS = RcEnd.ip("127.0.0.1");

    private final Rxe nearHost = Hosts.onAnyPort();
    private final Rxe farHost = Hosts.onAnyPort();
    private final ExecutorService farThread = Executors.newSingleThreadExecutor();
    private final Endpoint near;
    private final Endpoint far;
    private final ByteBuffer message;
    private final ByteBuffer inbox;
    private final RemoteRegion region;

    /** Every echo and READ moves {@code bytes}, which must fit a default receive buffer. */
    public EndpointPair(int bytes) throws InterruptedException {
        int udpPort = farHost.openDevice(ADDRESS).address().getPort();
        nearHost.openDevice(ADDRESS);
        EndpointListener listener = Endpoints.create(farHost).listen(new InetSocketAddress(ADDRESS, 0));
        EndpointOptions options = EndpointOptions.builder()
                .configureId(id -> id.setPeerUdpPort(udpPort))
                .build();
        CompletableFuture<Endpoint> connecting =
                Endpoints.create(nearHost).connectAsync(listener.localAddress(), options, PATIENCE);
        far = listener.accept(PATIENCE);
        near = connecting.join();

        byte[] content = new byte[bytes];
        new SplittableRandom(bytes).nextBytes(content);
        message = ByteBuffer.allocateDirect(bytes).put(0, content);
        inbox = ByteBuffer.allocateDirect(bytes);
        region = far.register(message.duplicate(), Access.REMOTE_READ).remote();
    }

    /**
     * Has a thread answer echoes until {@link #stopAnswering}. It then goes to sleep, straight after a receive.
     *
     * @return the {@link System#nanoTime} at which that receive returned
     */
    public CompletableFuture<Long> startAnswering() {
        return CompletableFuture.supplyAsync(this::answer, farThread);
    }

    /** Sends an empty message, and waits for its ACK. */
    public void stopAnswering() throws InterruptedException {
        near.send(ByteBuffer.allocate(0), PATIENCE);
    }

    /** An echo that the far end's thread answers. */
    public void echo() throws InterruptedException {
        near.send(message, PATIENCE);
        check(near.receive(PATIENCE).data());
    }

    /** An echo in which this thread makes the calls of both ends. */
    public void echoAlone() throws InterruptedException {
        near.send(message, PATIENCE);
        far.send(far.receive(PATIENCE).data(), PATIENCE);
        check(near.receive(PATIENCE).data());
    }

    public void read() throws InterruptedException {
        near.read(region, inbox.putLong(0, 0), PATIENCE);
        check(inbox);
    }

    @Override
    public void close() {
        farThread.shutdownNow();
        nearHost.close();
        farHost.close();
    }

    private long answer() {
        try {
            while (true) {
                ByteBuffer request = far.receive(PATIENCE).data();
                if (!request.hasRemaining()) {
                    return System.nanoTime();
                }
                far.send(request, PATIENCE);
            }
        } catch (InterruptedException e) {
            throw new CompletionException(e);
        }
    }

    private void check(ByteBuffer arrived) {
        if (!arrived.equals(message)) {
            throw new IllegalStateException("the wrong bytes arrived");
        }
    }
}
