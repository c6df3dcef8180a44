package io.jrxe.verbs;

import io.jrxe.internal.device.CounterBean;
import io.jrxe.internal.device.Progress;
import io.jrxe.internal.device.ResourceNode;
import io.jrxe.internal.device.StorageSync;
import io.jrxe.internal.host.NetdevMonitor;
import io.jrxe.internal.host.NetdevState;
import io.jrxe.internal.link.Link;
import io.jrxe.internal.lockdep.Lockdep;
import io.jrxe.internal.memory.BufferChain;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.memory.Mr;
import io.jrxe.internal.transport.Engine;
import io.jrxe.internal.transport.EngineHost;
import io.jrxe.internal.work.Cleanup;
import io.jrxe.internal.work.CloseOnce;
import io.jrxe.internal.work.Scheduler;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An RDMA device with one port ({@code ibv_context}): a local IP address and a UDP port. Thread safe.
 *
 * <p>Whoever posts, polls or waits runs the protocol, and a background thread does when nobody else will. Closing a
 * device closes everything made from it. Using a closed resource throws {@link IllegalStateException}.
 */
public final class Device implements AutoCloseable {
    final Progress progress;
    final ResourceNode node;
    final AsyncEventQueue events;
    final StorageSync storage;

    private final Rxe rxe;
    private final DeviceOptions options;
    private final Link link;
    private final NetdevMonitor.Port port;
    private final Runnable removeBean;
    private final CloseOnce closing;

    Device(Rxe rxe, InetAddress address, DeviceOptions options) {
        this.rxe = rxe;
        this.options = options;
        Scheduler scheduler = rxe.environment.scheduler();
        events = new AsyncEventQueue(scheduler);
        storage = new StorageSync(scheduler);
        closing = new CloseOnce(scheduler);
        try (Cleanup cleanup = new Cleanup()) {
            NetdevState state = rxe.netdevs.read(address);
            link = rxe.environment.links().open(address, options, state);
            cleanup.add(link::awaitClosed);
            cleanup.add(link::close);
            Engine engine = new Engine(link, options, rxe.environment.random(), new EngineServices(scheduler));
            progress = new Progress(engine, link, scheduler, Lockdep.of(rxe.lockValidator()));
            node = new ResourceNode("the device", progress::close);
            removeBean = rxe.jmx ? CounterBean.register(link.address().toString(), engine.counters) : () -> {};
            cleanup.add(removeBean);
            cleanup.add(() -> progress.run(node::close));
            progress.start();
            port = rxe.netdevs.watch(address, state, this::onLinkChange);
            cleanup.dismiss();
        }
    }

    /** The stack that opened it. */
    public Rxe rxe() {
        return rxe;
    }

    /** Its IP address, which is its GID, and its UDP port. */
    public InetSocketAddress address() {
        return link.address().socketAddress();
    }

    /** The options that it was opened with. */
    public DeviceOptions options() {
        return options;
    }

    /** What it can hold ({@code ibv_query_device}). */
    public DeviceLimits limits() {
        return new DeviceLimits();
    }

    /** The port as it was last seen ({@code ibv_query_port}). This takes no lock and makes no system call. */
    public PortInfo queryPort() {
        return new PortInfo(address().getAddress(), port.query(), activeMtu(), link.features());
    }

    /** A counter's value since the device was opened. */
    public long counter(Counter counter) {
        return progress.engine.counters.get(counter);
    }

    /** Makes a protection domain ({@code ibv_alloc_pd}). */
    public ProtectionDomain createProtectionDomain() {
        return create(() -> new ProtectionDomain(this));
    }

    /** Makes a channel on which armed completion queues report ({@code ibv_create_comp_channel}). */
    public CompletionChannel createCompletionChannel() {
        return create(() -> new CompletionChannel(this));
    }

    /** Makes a completion queue that is polled or waited on ({@code ibv_create_cq}). */
    public CompletionQueue createCompletionQueue(int capacity) {
        return create(() -> new CompletionQueue(this, capacity, null, null));
    }

    /** Makes a completion queue that, when armed, reports its next entry on a channel of this device. */
    public CompletionQueue createCompletionQueue(int capacity, CompletionChannel channel) {
        return create(() -> {
            checkOwns("completion channel", channel.device, channel.node);
            return new CompletionQueue(this, capacity, channel, null);
        });
    }

    /**
     * Makes a completion queue that, when armed, has its next entry reported to a handler (Linux:
     * {@code ib_comp_handler}). The executor is called outside the device's lock, on whichever thread is running the
     * protocol, so it must not block. That thread may be inside a connection manager, so a handler that uses a
     * connection id must run on another.
     */
    public CompletionQueue createCompletionQueue(
            int capacity, Executor executor, Consumer<? super CompletionQueue> handler) {
        return create(() -> new CompletionQueue(this, capacity, null, queue -> {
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
            handOver();
        }
        return events.await(timeout, node);
    }

    /** Whether it has been closed. */
    public boolean isClosed() {
        return node.isClosed();
    }

    /** Closes everything made from the device, wakes whoever waits on it, and frees its port ({@code ibv_close_device}). */
    @Override
    public void close() {
        closing.run(this::release);
    }

    @Override
    public String toString() {
        return "device " + link.address();
    }

    /** The advice on what is slow for a reason that the user can mend. */
    List<String> warnings() {
        return link.features().warnings();
    }

    void handOver() {
        progress.run(progress::handOver);
    }

    void followCaptures() {
        progress.run(() -> progress.engine.setCaptures(rxe.registry.writers()));
    }

    /** Checks, under the engine lock, a resource that is to be used with others of this device. */
    void checkOwns(String what, Device owner, ResourceNode resource) {
        Checks.that(equals(owner), "the " + what + " belongs to another device");
        resource.checkOpen();
    }

    private void release() {
        Cleanup.runAll(
                () -> rxe.registry.remove(this).forEach(watcher -> watcher.closing(this)),
                port::close,
                removeBean,
                () -> progress.run(node::close),
                events::wakeAll,
                link::awaitClosed,
                () -> storage.await(region -> true),
                () -> rxe.registry.forget(this));
    }

    private <T> T create(Supplier<T> constructor) {
        return progress.call(() -> {
            node.checkOpen();
            return constructor.get();
        });
    }

    private Mtu activeMtu() {
        return Mtu.largestFor(port.query().mtu(), options.maxMtu());
    }

    private void onLinkChange(NetdevState old, NetdevState now) {
        if (old.hasAddress() != now.hasAddress()) {
            String change = now.hasAddress() ? " has its address again" : " has lost its address";
            events.raise(AsyncEvent.Type.GID_CHANGE, this, this + change);
        }
        if (old.isActive() && !now.isActive()) {
            progress.run(() -> progress.engine.counters.increment(Counter.LINK_DOWNED));
            events.raise(AsyncEvent.Type.PORT_ERROR, this, "the port of " + this + " is down");
        } else if (!old.isActive() && now.isActive()) {
            events.raise(AsyncEvent.Type.PORT_ACTIVE, this, "the port of " + this + " is up");
        }
    }

    private final class EngineServices implements EngineHost {
        private final Scheduler clock;

        EngineServices(Scheduler clock) {
            this.clock = clock;
        }

        @Override
        public long nanoTime() {
            return clock.nanoTime();
        }

        @Override
        public Mtu activeMtu() {
            return Device.this.activeMtu();
        }

        @Override
        public void raise(AsyncEvent.Type type, Object source, String description) {
            events.raise(type, source, description);
        }

        @Override
        public void warn(String message, @Nullable Throwable thrown) {
            progress.defer(() -> rxe.warn(Device.this + ": " + message, thrown));
        }

        @Override
        public void force(Mr region, long offset, long length, Consumer<@Nullable Fault> done) {
            BufferChain memory = region.memory();
            progress.defer(() -> {
                try {
                    rxe.storage.execute(() -> report(done, storage.force(region, memory, offset, length)));
                } catch (RuntimeException | Error e) {
                    report(done, new Fault(Fault.Kind.LOCAL_MEMORY, "no thread could force the file: " + e));
                }
            });
        }

        private void report(Consumer<@Nullable Fault> done, @Nullable Fault failure) {
            progress.run(() -> {
                if (!isClosed()) {
                    done.accept(failure);
                    progress.engine.sendHeld();
                }
            });
        }
    }
}
