package io.jrxe.verbs;

import io.jrxe.internal.Checks;
import io.jrxe.internal.Internals;
import io.jrxe.internal.device.AsyncEventQueue;
import io.jrxe.internal.device.DeviceContext;
import io.jrxe.internal.device.ResourceNode;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.transport.Limits;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An RDMA device with one port ({@code ibv_context}): a local IP address and a UDP port. Thread safe.
 *
 * <p>Whoever posts, polls or waits runs the protocol, and a background thread does when nobody else will. Closing a
 * device closes everything made from it. Using a closed resource throws {@link IllegalStateException}.
 */
public final class Device implements AutoCloseable {

    static {
        Internals.DEVICE.define(device -> device.context);
        Internals.OWNERS_CQ.define(device -> device::ownersQueue);
    }

    final DeviceContext context;
    private final Rxe rxe;
    private final Map<Lane, CompletionQueue> ownersQueues = new ConcurrentHashMap<>();

    Device(Rxe rxe, DeviceContext context) {
        this.rxe = rxe;
        this.context = context;
    }

    /** The stack that opened it. */
    public Rxe rxe() {
        return rxe;
    }

    /**
     * Its IP address, which is its GID, and its own UDP port. One that a connection manager has opened holds that port only
     * while it is needed.
     */
    public InetSocketAddress address() {
        return context.link.address().socketAddress();
    }

    /** The options that it was opened with. */
    public DeviceOptions options() {
        return context.options;
    }

    /** What it can hold ({@code ibv_query_device}). */
    public DeviceLimits limits() {
        return new DeviceLimits();
    }

    /** The port as it was last seen ({@code ibv_query_port}). This takes no lock and makes no system call. */
    public PortInfo queryPort() {
        return new PortInfo(address().getAddress(), context.port.query(), context.activeMtu(), context.link.features());
    }

    /** A counter's value since the device was opened. */
    public long counter(Counter counter) {
        return context.counter(counter);
    }

    /** Lists its queue pairs by number, jrxe's own included, without holding them up ({@code rdma resource show qp}). */
    public List<QueuePairInfo> queuePairs() {
        return context.queuePairs().stream().map(QueuePairInfo::new).toList();
    }

    /** Lists its registered regions, without holding them up ({@code rdma resource show mr}). */
    public List<RegionInfo> regions() {
        return context.regions().stream().map(RegionInfo::new).toList();
    }

    /** Makes a protection domain ({@code ibv_alloc_pd}). */
    public ProtectionDomain createProtectionDomain() {
        return new ProtectionDomain(this);
    }

    /** Makes a channel on which armed completion queues report ({@code ibv_create_comp_channel}). */
    public CompletionChannel createCompletionChannel() {
        return context.node.call(() -> new CompletionChannel(this));
    }

    /** Makes a completion queue that is polled or waited on ({@code ibv_create_cq}). */
    public CompletionQueue createCompletionQueue(int capacity) {
        return context.node.call(() -> new CompletionQueue(this, context.lanes.first, checked(capacity), null, null));
    }

    /** Makes a completion queue that, when armed, reports its next entry on a channel of this device. */
    public CompletionQueue createCompletionQueue(int capacity, CompletionChannel channel) {
        return context.node.call(() -> {
            checkOwns("completion channel", channel.device, channel.node);
            return new CompletionQueue(this, context.lanes.first, checked(capacity), channel, null);
        });
    }

    /**
     * Makes a completion queue that, when armed, has its next entry reported to a handler (Linux:
     * {@code ib_comp_handler}). The executor is called outside the device's locks, on whichever thread is running the
     * protocol, so it must not block. That thread may be inside a connection manager, so a handler that uses a
     * connection id must run on another.
     */
    public CompletionQueue createCompletionQueue(
            int capacity, Executor executor, Consumer<? super CompletionQueue> handler) {
        return context.node.call(() ->
                new CompletionQueue(this, context.lanes.first, checked(capacity), null, queue -> {
                    Runnable handle = () -> handler.accept(queue);
                    return () -> executor.execute(handle);
                }));
    }

    /**
     * Takes the oldest asynchronous event ({@code ibv_get_async_event}). It needs no acknowledgement. Only the latest
     * 4,096 are kept.
     *
     * @return null if the time ran out; with {@link Duration#ZERO} the call does not wait
     * @throws IllegalStateException if the device is or gets closed
     */
    public @Nullable AsyncEvent awaitEvent(Duration timeout) throws InterruptedException {
        if (!timeout.isZero()) {
            context.handOver();
        }
        AsyncEventQueue.Event event = context.events.await(timeout, context.node);
        return event == null ? null : new AsyncEvent(event);
    }

    /**
     * Has one of your Netty event loops read all the device's sockets, in place of its own threads and of its channels' loops, until that loop shuts down
     * or another is given. Make it the executor of your handlers and futures too, and a message changes no thread. Timers
     * stay on the device's threads, which also stand in while that loop is blocked or busy for over 4 ms.
     *
     * @param eventLoop an {@code IoEventLoop} of Netty's epoll transport, such as {@code channel.eventLoop()}
     * @throws IllegalArgumentException if it is anything else
     * @throws RdmaException {@code UNSUPPORTED} on the NIO link and the simulated network
     */
    public void runOn(Executor eventLoop) {
        context.node.checkOpen();
        context.runOn(eventLoop);
    }

    /** Whether it has been closed. */
    public boolean isClosed() {
        return context.node.isClosed();
    }

    /** Closes everything made from the device, wakes whoever waits on it, and frees its port ({@code ibv_close_device}). */
    @Override
    public void close() {
        context.close();
    }

    @Override
    public String toString() {
        return context.toString();
    }

    /** Checks, under the lane lock, a resource that is to be used with others of this device. */
    void checkOwns(String what, Device owner, ResourceNode resource) {
        Checks.that(equals(owner), "the " + what + " belongs to another device");
        resource.checkOpen();
    }

    private static int checked(int capacity) {
        return Limits.check("capacity", capacity, 1, Limits.COMPLETIONS);
    }

    /** The engine empties it after each datagram, and capacity takes memory only when it is used. */
    private CompletionQueue ownersQueue(Lane lane) {
        return lane.call(() -> {
            CompletionQueue queue = ownersQueues.get(lane);
            if (queue == null || queue.node.isClosed()) {
                queue = new CompletionQueue(this, lane, Integer.MAX_VALUE, null, null);
                ownersQueues.put(lane, queue);
                lane.engine.setOwnersCq(queue.cq);
            }
            return queue;
        });
    }
}
