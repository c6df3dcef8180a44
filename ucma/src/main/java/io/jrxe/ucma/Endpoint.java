package io.jrxe.ucma;

import static io.jrxe.internal.endpoint.Calls.NO_IMMEDIATE;
import static io.jrxe.verbs.WorkOpcode.COMPARE_AND_SWAP;
import static io.jrxe.verbs.WorkOpcode.FETCH_AND_ADD;
import static io.jrxe.verbs.WorkOpcode.READ;
import static io.jrxe.verbs.WorkOpcode.SEND;
import static io.jrxe.verbs.WorkOpcode.WRITE;
import static java.util.Objects.requireNonNull;

import io.jrxe.cma.CmId;
import io.jrxe.internal.Internals;
import io.jrxe.internal.connection.Connection;
import io.jrxe.internal.endpoint.Calls;
import io.jrxe.internal.endpoint.Connector;
import io.jrxe.internal.endpoint.DataPath;
import io.jrxe.internal.endpoint.EndpointDevice;
import io.jrxe.internal.endpoint.EndpointRuntime;
import io.jrxe.internal.endpoint.Promise;
import io.jrxe.internal.endpoint.Shutdowns;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.ReceiveRequest;
import io.jrxe.verbs.RemoteRegion;
import io.jrxe.verbs.SendRequest;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One end of a reliable connection (librdmacm: the id of {@code rdma_create_ep}, with {@code rdma_verbs.h}). Get one
 * from {@link Endpoints#connect} or {@link EndpointListener#accept}. Thread safe; an idle one costs no thread.
 *
 * <p>Each operation comes as a blocking call and as a future. Requests start in the order of the calls. A request that
 * finds the queue full waits for its turn, and {@link #isWritable} shows when it would. Beyond 1,048,576 waiting
 * requests, further ones fail with {@code LIMIT} and the connection stays open.
 *
 * <p><b>Buffers.</b> An operation uses a buffer of any kind from its position to its limit, in place, and moves
 * neither. The buffer is yours again when the call returns or throws, or when the future is done, however that came
 * about. RDMA cannot recall a request, so to keep that promise a timeout, an interrupt or a cancel <em>ends the
 * connection</em> if the request has started, and the peer may or may not have carried it out. A request that still
 * waits for its turn is simply withdrawn, and so is a wait for a message. So if the connection is still open, the
 * request never ran and no message was lost. An endpoint that threads share may prefer {@link
 * EndpointOptions.Builder#keepConnectionOnCancel}. Other threads use the buffer, so one from a confined arena is
 * refused.
 *
 * <p><b>Registered memory.</b> The peer can reach what was registered {@linkplain #register here}, in the {@link
 * #protectionDomain}, or for {@linkplain Endpoints#protectionDomain all endpoints}. Local work may also use the regions
 * of the device's other endpoints and listeners.
 *
 * <p><b>Errors</b> are {@link RdmaException}s: {@code TIMED_OUT}; {@code WORK_FAILED} if a request was refused, {@code
 * UNREACHABLE} if the peer fell silent, {@code DISCONNECTED} if either side closed, {@code SHUT_DOWN} if either side
 * {@linkplain #shutdown shut down}. The last four end the connection and free its resources. Messages that had arrived
 * can still be received, and every later call fails with that cause.
 */
public final class Endpoint implements AutoCloseable {
    private final EndpointRuntime runtime;
    private final Connection connection;
    private final EndpointOptions options;
    private final DataPath path;
    private final Calls<Message> calls;
    private final InetSocketAddress localAddress;
    private final Promise<RdmaException> closed;

    Endpoint(
            EndpointRuntime runtime,
            Connection connection,
            EndpointDevice endpointDevice,
            EndpointOptions options,
            Object peerGroup) {
        this.runtime = runtime;
        this.connection = connection;
        this.options = options;
        localAddress = connection.whileOpen(connection.id::localAddress);
        path = DataPath.open(connection, endpointDevice, options.config(), peerGroup, Message::new);
        calls = new Calls<>(runtime, endpointDevice, path, connection.peer(), options.executor());
        closed = runtime.newFuture(options.executor());
        var unused = connection.ended.thenAccept(closed::succeed);
    }

    /**
     * Connects an endpoint from {@link Endpoints#prepare} ({@code rdma_connect}). A timeout or an interrupt closes it.
     *
     * @param privateData up to 56 bytes for the server
     * @throws RdmaException {@code REJECTED}, after which {@link #privateData} has the server's reason, or {@code
     *     UNREACHABLE} if there was no answer in time
     * @throws IllegalStateException if the endpoint has been connected, or belongs to a server
     */
    public void connect(Duration timeout, byte... privateData) throws InterruptedException {
        Promise<Endpoint> promise =
                Connector.follow(runtime.newBlockingCall(timeout), connection, startConnecting(timeout, privateData));
        Connector.await(promise, timeout, remoteAddress());
    }

    /** {@link #connect} as a future. */
    public CompletableFuture<Endpoint> connectAsync(Duration timeout, byte... privateData) {
        return Connector.follow(
                runtime.newFuture(options.executor()), connection, startConnecting(timeout, privateData));
    }

    /**
     * Sends a message, and waits until the peer's device has it ({@code rdma_post_send}). A peer with default options takes
     * up to 16 MiB. A longer message to it fails with {@code LIMIT}, and the connection stays open.
     */
    public void send(ByteBuffer message, Duration timeout) throws InterruptedException {
        calls.run(SEND, requireNonNull(message), null, NO_IMMEDIATE, 0, timeout);
    }

    /** {@link #send} as a future. */
    public CompletableFuture<@Nullable Void> sendAsync(ByteBuffer message) {
        return calls.start(SEND, requireNonNull(message), null, NO_IMMEDIATE, 0);
    }

    /** Like {@link #send}, with four more bytes that the peer finds in {@link Message#immediate}. */
    public void sendWithImmediate(ByteBuffer message, int immediate, Duration timeout) throws InterruptedException {
        calls.run(SEND, requireNonNull(message), null, immediate, 0, timeout);
    }

    /** {@link #sendWithImmediate} as a future. */
    public CompletableFuture<@Nullable Void> sendWithImmediateAsync(ByteBuffer message, int immediate) {
        return calls.start(SEND, requireNonNull(message), null, immediate, 0);
    }

    /**
     * Takes the next message ({@code rdma_get_recv_comp}). A timeout or an interrupt loses nothing.
     *
     * @throws IllegalStateException if the options chose {@link EndpointOptions.Builder#ownReceives}
     */
    public Message receive(Duration timeout) throws InterruptedException {
        return calls.receive(null, timeout);
    }

    /** {@link #receive} as a future. Futures get their messages in the order in which they were asked for. */
    public CompletableFuture<Message> receiveAsync() {
        return calls.startReceive((ByteBuffer) null);
    }

    /**
     * Like {@link #receive}, but copies the message to a buffer's position instead of a new array. {@link
     * Message#length} tells how many bytes that was, unless the message announces a WRITE. A message that arrives
     * during the call goes straight there, so after a failure the buffer may hold part of one, which can still be
     * received whole.
     *
     * @throws IllegalArgumentException if the buffer is read-only or the message does not fit, which then stays unread
     */
    public Message receiveInto(ByteBuffer buffer, Duration timeout) throws InterruptedException {
        return calls.receive(requireNonNull(buffer), timeout);
    }

    /** {@link #receiveInto} as a future. */
    public CompletableFuture<Message> receiveIntoAsync(ByteBuffer buffer) {
        return calls.startReceive(requireNonNull(buffer));
    }

    /**
     * Fills a buffer from the start of the peer's region ({@code rdma_post_read}).
     *
     * @throws IllegalArgumentException if the buffer is longer than the region, or read-only
     */
    public void read(RemoteRegion from, ByteBuffer into, Duration timeout) throws InterruptedException {
        calls.run(READ, into, holding(from, into.remaining()), 0, 0, timeout);
    }

    /** {@link #read} as a future. */
    public CompletableFuture<@Nullable Void> readAsync(RemoteRegion from, ByteBuffer into) {
        return calls.start(READ, into, holding(from, into.remaining()), 0, 0);
    }

    /**
     * Stores a buffer at the start of the peer's region ({@code rdma_post_write}).
     *
     * @throws IllegalArgumentException if the buffer is longer than the region
     */
    public void write(ByteBuffer from, RemoteRegion to, Duration timeout) throws InterruptedException {
        calls.run(WRITE, from, holding(to, from.remaining()), NO_IMMEDIATE, 0, timeout);
    }

    /** {@link #write} as a future. */
    public CompletableFuture<@Nullable Void> writeAsync(ByteBuffer from, RemoteRegion to) {
        return calls.start(WRITE, from, holding(to, from.remaining()), NO_IMMEDIATE, 0);
    }

    /**
     * Like {@link #write}, and then tells the peer: it receives a {@link Message} that has no data but these four bytes.
     */
    public void writeWithImmediate(ByteBuffer from, RemoteRegion to, int immediate, Duration timeout)
            throws InterruptedException {
        calls.run(WRITE, from, holding(to, from.remaining()), immediate, 0, timeout);
    }

    /** {@link #writeWithImmediate} as a future. */
    public CompletableFuture<@Nullable Void> writeWithImmediateAsync(ByteBuffer from, RemoteRegion to, int immediate) {
        return calls.start(WRITE, from, holding(to, from.remaining()), immediate, 0);
    }

    /**
     * Adds to the first eight bytes of the peer's region, a number in the peer's byte order, and returns what they held.
     *
     * @throws IllegalArgumentException if the region is shorter, or not aligned to eight bytes
     */
    public long fetchAndAdd(RemoteRegion target, long addend, Duration timeout) throws InterruptedException {
        return (long) requireNonNull(calls.run(FETCH_AND_ADD, null, holding(target, Long.BYTES), addend, 0, timeout));
    }

    /** {@link #fetchAndAdd} as a future. */
    public CompletableFuture<Long> fetchAndAddAsync(RemoteRegion target, long addend) {
        return calls.start(FETCH_AND_ADD, null, holding(target, Long.BYTES), addend, 0);
    }

    /** Like {@link #fetchAndAdd}, but stores {@code value} if the bytes held {@code expected}. */
    public long compareAndSwap(RemoteRegion target, long expected, long value, Duration timeout)
            throws InterruptedException {
        return (long) requireNonNull(
                calls.run(COMPARE_AND_SWAP, null, holding(target, Long.BYTES), value, expected, timeout));
    }

    /** {@link #compareAndSwap} as a future. */
    public CompletableFuture<Long> compareAndSwapAsync(RemoteRegion target, long expected, long value) {
        return calls.start(COMPARE_AND_SWAP, null, holding(target, Long.BYTES), value, expected);
    }

    /**
     * Carries out any request on registered memory ({@code ibv_post_send}): the way to invalidation,
     * windows, fences, FLUSH and gather lists. Like its memory, the request is ours until the call ends. It is made
     * signalled, and its id shows in the message of a failure.
     */
    public void post(SendRequest request, Duration timeout) throws InterruptedException {
        calls.run(Internals.SEND.of(request), timeout);
    }

    /** {@link #post} as a future. */
    public CompletableFuture<@Nullable Void> postAsync(SendRequest request) {
        return calls.start(Internals.SEND.of(request));
    }

    /**
     * Receives a message straight into registered memory ({@code rdma_post_recv}). This works before the connection is
     * made. The request is ours until the future is done.
     *
     * @throws IllegalStateException unless the options chose {@link EndpointOptions.Builder#ownReceives}
     */
    public CompletableFuture<Message> postAsync(ReceiveRequest request) {
        return calls.startReceive(Internals.RECEIVE.of(request));
    }

    /**
     * Registers a buffer until the region is closed or the connection ends ({@code rdma_reg_read}, {@code
     * rdma_reg_write}). Send the peer its {@link MemoryRegion#remote}, which works for no other peer. For memory that
     * outlives a connection, or that several peers are to reach, use the {@link #protectionDomain}.
     *
     * @throws IllegalArgumentException if the rights do not fit: {@code REMOTE_WRITE} needs {@code LOCAL_WRITE} too,
     *     and {@code REMOTE_ATOMIC} needs that and a direct buffer that maps no file
     */
    public MemoryRegion register(ByteBuffer buffer, Access... access) {
        return connection.whileOpen(() -> path.ownDomain.register(buffer, access));
    }

    /** Tells whether the send queue has room. An event loop that finds none should stop until {@link #whenWritable}. */
    public boolean isWritable() {
        return calls.isWritable();
    }

    /** A future that completes when the send queue has room, and fails if the connection ends first. */
    public CompletableFuture<@Nullable Void> whenWritable() {
        return calls.whenWritable();
    }

    /** Tells whether the connection has ended, for any cause. */
    public boolean isClosed() {
        return !connection.isOpen();
    }

    /**
     * A future that completes, always normally, with the cause of the connection's end, once its queue pair and regions
     * are closed.
     */
    public CompletableFuture<RdmaException> whenClosed() {
        return closed.copy();
    }

    /** What the peer sent with its request, acceptance or rejection, padded with zeros. Empty until then. */
    public byte[] privateData() {
        return connection.peerData();
    }

    /** Our IP address and CM port. */
    public InetSocketAddress localAddress() {
        return localAddress;
    }

    /** The peer's IP address and CM port. */
    public InetSocketAddress remoteAddress() {
        return connection.peer();
    }

    /**
     * The domain that it shares: with the other endpoints of its listener, or with those that connect to the same address.
     * Their peers can reach its regions and windows, and no other peer can. Options may name another.
     */
    public ProtectionDomain protectionDomain() {
        return path.domain;
    }

    /** The queue pair, to query or to modify. Post through {@link #post}, and leave its completion queue to us. */
    public QueuePair queuePair() {
        return path.queuePair;
    }

    /** The connection's id. Leave its handler and its commands to us. */
    public CmId id() {
        return connection.id;
    }

    /**
     * Ends the connection in good order. New requests fail with {@code SHUT_DOWN}, earlier ones run to their end, and then it
     * closes. Messages are received until then. A jrxe peer's connection ends with {@code SHUT_DOWN}, and so do its
     * unfinished requests. At the timeout or an interrupt it closes as {@link #close} does.
     *
     * @return false if the time ran out with requests left, or the connection has failed
     */
    public boolean shutdown(Duration timeout) throws InterruptedException {
        return Shutdowns.await(Shutdowns.begin(runtime.newPromise(), List.of(connection), timeout), timeout);
    }

    /** {@link #shutdown} as a future. */
    public CompletableFuture<Boolean> shutdownAsync(Duration timeout) {
        return Shutdowns.begin(runtime.newFuture(options.executor()), List.of(connection), timeout);
    }

    /** Disconnects at once, without waiting for the peer ({@code rdma_destroy_ep}). Unfinished requests fail, and on
     * return their buffers are free.
     */
    @Override
    public void close() {
        connection.close();
    }

    @Override
    public String toString() {
        return "endpoint " + Addresses.showNamed(localAddress) + " with " + Addresses.showNamed(remoteAddress());
    }

    CompletableFuture<Endpoint> startConnecting(Duration timeout, byte[] privateData) {
        connection.command(() -> connection.id.connect(options.parameters(privateData), timeout));
        return connection.established.thenApply(established -> this);
    }

    void accept(byte[] privateData) {
        connection.command(() -> connection.id.accept(options.parameters(privateData)));
    }

    private static RemoteRegion holding(RemoteRegion region, int length) {
        if (length > region.length()) {
            throw new IllegalArgumentException(length + " bytes do not fit in the peer's region of " + region);
        }
        return region;
    }
}
