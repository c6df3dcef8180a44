package io.jrxe.ucma;

import io.jrxe.cma.CmId;
import io.jrxe.internal.Internals;
import io.jrxe.internal.device.QpHooks;
import io.jrxe.internal.endpoint.Connector;
import io.jrxe.internal.endpoint.DataPath;
import io.jrxe.internal.endpoint.EndpointDevice;
import io.jrxe.internal.endpoint.EndpointLifecycle;
import io.jrxe.internal.endpoint.EndpointRuntime;
import io.jrxe.internal.endpoint.Promise;
import io.jrxe.internal.queue.SendWr;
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
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One end of a reliable connection (librdmacm: the id of {@code rdma_create_ep}, with {@code rdma_verbs.h}). Get one
 * from {@link Endpoints#connect} or {@link EndpointListener#accept}. Thread safe; an idle one costs no thread.
 *
 * <p>Each operation comes as a blocking call and as a future. Requests start in the order of the calls. There is no
 * "queue full": a request waits for its turn, and {@link #isWritable} shows when it would.
 *
 * <p><b>Buffers.</b> An operation uses a buffer of any kind from its position to its limit, in place, and moves
 * neither. The buffer is yours again when the call returns or throws, or when the future is done, however that came
 * about. RDMA cannot recall a request, so to keep that promise a timeout, an interrupt or a cancel <em>ends the
 * connection</em> if the request has started, and the peer may or may not have carried it out. A request that still
 * waits for its turn is simply withdrawn, and so is a wait for a message. So if the connection is still open, the
 * request never ran and no message was lost. Other threads use the buffer, so one from a confined arena is refused.
 *
 * <p><b>Errors</b> are {@link RdmaException}s: {@code TIMED_OUT}; {@code WORK_FAILED} if a request was refused, {@code
 * UNREACHABLE} if the peer fell silent, {@code DISCONNECTED} if either side closed. The last three end the connection
 * and free its resources. Messages that had arrived can still be received, and every later call fails with that cause.
 */
public final class Endpoint implements AutoCloseable {
    private final EndpointRuntime runtime;
    private final EndpointLifecycle connection;
    private final EndpointOptions options;
    private final DataPath<Message> path;
    private final InetSocketAddress localAddress;
    private final Promise<RdmaException> closed;

    Endpoint(
            EndpointRuntime runtime,
            EndpointLifecycle connection,
            EndpointDevice endpointDevice,
            EndpointOptions options) {
        this.runtime = runtime;
        this.connection = connection;
        this.options = options;
        localAddress = connection.whileOpen(connection.id::localAddress);
        path = connection.open(
                endpointDevice, options.config(), new DataPath.MessageFactory<>(Message::new, message -> message.slot));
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
                Connector.follow(blocking(timeout), connection, startConnecting(timeout, privateData));
        Connector.await(promise, timeout, remoteAddress());
    }

    /** {@link #connect} as a future. */
    public CompletableFuture<Endpoint> connectAsync(Duration timeout, byte... privateData) {
        return Connector.follow(
                runtime.newFuture(options.executor()), connection, startConnecting(timeout, privateData));
    }

    /** Sends a message, and waits until the peer's device has it ({@code rdma_post_send}). */
    public void send(ByteBuffer message, Duration timeout) throws InterruptedException {
        await(transfer(blocking(timeout), new SendRequest().send(), message), timeout, "The SEND to");
    }

    /** {@link #send} as a future. */
    public CompletableFuture<@Nullable Void> sendAsync(ByteBuffer message) {
        return async(promise -> transfer(promise, new SendRequest().send(), message));
    }

    /**
     * Takes the next message ({@code rdma_get_recv_comp}). A timeout or an interrupt loses nothing.
     *
     * @throws IllegalStateException if the options chose {@link EndpointOptions.Builder#ownReceives}
     */
    public Message receive(Duration timeout) throws InterruptedException {
        Promise<Message> promise = path.nextMessage(blocking(timeout));
        return promise.await(
                timeoutNs -> path.poller.await(promise, timeoutNs),
                timeout,
                within -> "No message came from " + Addresses.showNamed(remoteAddress()) + within);
    }

    /** {@link #receive} as a future. Futures get their messages in the order in which they were asked for. */
    public CompletableFuture<Message> receiveAsync() {
        return async(path::nextMessage);
    }

    /**
     * Fills a buffer from the start of the peer's region ({@code rdma_post_read}).
     *
     * @throws IllegalArgumentException if the buffer is longer than the region, or read-only
     */
    public void read(RemoteRegion from, ByteBuffer into, Duration timeout) throws InterruptedException {
        await(read(blocking(timeout), from, into), timeout, "The READ from");
    }

    /** {@link #read} as a future. */
    public CompletableFuture<@Nullable Void> readAsync(RemoteRegion from, ByteBuffer into) {
        return async(promise -> read(promise, from, into));
    }

    /**
     * Stores a buffer at the start of the peer's region ({@code rdma_post_write}).
     *
     * @throws IllegalArgumentException if the buffer is longer than the region
     */
    public void write(ByteBuffer from, RemoteRegion to, Duration timeout) throws InterruptedException {
        await(write(blocking(timeout), from, to), timeout, "The WRITE to");
    }

    /** {@link #write} as a future. */
    public CompletableFuture<@Nullable Void> writeAsync(ByteBuffer from, RemoteRegion to) {
        return async(promise -> write(promise, from, to));
    }

    /**
     * Adds to the first eight bytes of the peer's region, a number in the peer's byte order, and returns what they held.
     *
     * @throws IllegalArgumentException if the region is shorter, or not aligned to eight bytes
     */
    public long fetchAndAdd(RemoteRegion target, long addend, Duration timeout) throws InterruptedException {
        return await(atomic(blocking(timeout), adding(target, addend)), timeout, "The fetch-and-add at");
    }

    /** {@link #fetchAndAdd} as a future. */
    public CompletableFuture<Long> fetchAndAddAsync(RemoteRegion target, long addend) {
        return async(promise -> atomic(promise, adding(target, addend)));
    }

    /** Like {@link #fetchAndAdd}, but stores {@code value} if the bytes held {@code expected}. */
    public long compareAndSwap(RemoteRegion target, long expected, long value, Duration timeout)
            throws InterruptedException {
        return await(atomic(blocking(timeout), swapping(target, expected, value)), timeout, "The compare-and-swap at");
    }

    /** {@link #compareAndSwap} as a future. */
    public CompletableFuture<Long> compareAndSwapAsync(RemoteRegion target, long expected, long value) {
        return async(promise -> atomic(promise, swapping(target, expected, value)));
    }

    /**
     * Carries out any request on registered memory ({@code ibv_post_send}): the way to immediate data, invalidation,
     * windows, fences, FLUSH and gather lists. Like its memory, the request is ours until the call ends. It is made
     * signalled, and its id shows in the message of a failure.
     */
    public void post(SendRequest request, Duration timeout) throws InterruptedException {
        Internals.of(request, SendWr.class).requireShared();
        await(post(blocking(timeout), request, null), timeout, "The request to");
    }

    /** {@link #post} as a future. */
    public CompletableFuture<@Nullable Void> postAsync(SendRequest request) {
        Internals.of(request, SendWr.class).requireShared();
        return async(promise -> post(promise, request, null));
    }

    /**
     * Receives a message straight into registered memory ({@code rdma_post_recv}). This works before the connection is
     * made. The request is ours until the future is done.
     *
     * @throws IllegalStateException unless the options chose {@link EndpointOptions.Builder#ownReceives}
     */
    public CompletableFuture<Message> postAsync(ReceiveRequest request) {
        return async(promise -> path.receive(promise, request));
    }

    /**
     * Registers a buffer until the region is closed or the connection ends ({@code rdma_reg_read}, {@code
     * rdma_reg_write}). Send the peer its {@link MemoryRegion#remote}. For memory that outlives a connection, use the
     * {@link #protectionDomain}.
     *
     * @throws IllegalArgumentException if the rights do not fit: {@code REMOTE_WRITE} needs {@code LOCAL_WRITE} too,
     *     and {@code REMOTE_ATOMIC} needs that and a direct buffer
     */
    public MemoryRegion register(ByteBuffer buffer, Access... access) {
        return connection.own(connection.whileOpen(() -> path.domain.register(buffer, access)));
    }

    /** Tells whether the send queue has room. An event loop that finds none should stop until {@link #whenWritable}. */
    public boolean isWritable() {
        return path.sends.hasRoom();
    }

    /** A future that completes when the send queue has room, and fails if the connection ends first. */
    public CompletableFuture<@Nullable Void> whenWritable() {
        return path.sends.whenRoom(runtime.newFuture(options.executor()));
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
        return connection.peer;
    }

    /** The domain whose regions and windows this endpoint and its peer can use. */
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
     * Disconnects at once, without waiting for the peer ({@code rdma_destroy_ep}). Unfinished requests fail, and on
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

    private Promise<@Nullable Void> read(Promise<@Nullable Void> promise, RemoteRegion from, ByteBuffer into) {
        return transfer(promise, new SendRequest().read(holding(from, into.remaining())), into, Access.LOCAL_WRITE);
    }

    private Promise<@Nullable Void> write(Promise<@Nullable Void> promise, ByteBuffer from, RemoteRegion to) {
        return transfer(promise, new SendRequest().write(holding(to, from.remaining())), from);
    }

    private Promise<@Nullable Void> transfer(
            Promise<@Nullable Void> promise, SendRequest request, ByteBuffer buffer, Access... access) {
        if (!buffer.hasRemaining()) {
            return post(promise, request, null);
        }
        MemoryRegion region = borrow(buffer, access);
        return post(promise, request.local(region), region);
    }

    private Promise<@Nullable Void> post(
            Promise<@Nullable Void> promise, SendRequest request, @Nullable MemoryRegion borrowed) {
        return path.<@Nullable Void>send(promise, request, done -> null, borrowed);
    }

    private Promise<Long> atomic(Promise<Long> promise, SendRequest request) {
        ByteBuffer result = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.nativeOrder());
        MemoryRegion region = borrow(result, Access.LOCAL_WRITE);
        return path.send(promise, request.local(region), done -> result.getLong(0), region);
    }

    /** Registration pins nothing and enters no kernel, so it is cheap enough to do for each request. */
    private MemoryRegion borrow(ByteBuffer buffer, Access... access) {
        return connection.whileOpen(() -> path.domain.register(buffer, access));
    }

    private <T extends @Nullable Object> Promise<T> blocking(Duration timeout) throws InterruptedException {
        return runtime.newBlockingCall(timeout);
    }

    private <T extends @Nullable Object> Promise<T> async(Function<Promise<T>, Promise<T>> start) {
        Promise<T> promise = path.poller.watchUntilDone(runtime.<T>newFuture(options.executor()));
        try {
            return start.apply(promise);
        } catch (RdmaException e) {
            promise.fail(e);
            return promise;
        } catch (RuntimeException misuse) {
            promise.fail(misuse);
            throw misuse;
        }
    }

    private <T extends @Nullable Object> T await(Promise<T> promise, Duration timeout, String what)
            throws InterruptedException {
        return promise.await(
                timeoutNs -> path.poller.await(promise, timeoutNs),
                timeout,
                within -> what + " " + Addresses.showNamed(remoteAddress()) + " did not end" + within
                        + Internals.of(path.queuePair, QpHooks.class).delayCauses());
    }

    private static SendRequest adding(RemoteRegion target, long addend) {
        return new SendRequest().fetchAndAdd(holding(target, Long.BYTES).address(), target.key(), addend);
    }

    private static SendRequest swapping(RemoteRegion target, long expected, long value) {
        return new SendRequest().compareAndSwap(holding(target, Long.BYTES).address(), target.key(), expected, value);
    }

    private static RemoteRegion holding(RemoteRegion region, int length) {
        if (length > region.length()) {
            throw new IllegalArgumentException(length + " bytes do not fit in the peer's region of " + region);
        }
        return region;
    }
}
