package io.jrxe.internal.device;

import io.jrxe.internal.host.NetdevMonitor;
import io.jrxe.internal.host.NetdevState;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.memory.KeyTable;
import io.jrxe.internal.memory.MemoryKey;
import io.jrxe.internal.memory.Mr;
import io.jrxe.internal.memory.MrSnapshot;
import io.jrxe.internal.queue.PagePool;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.runtime.CloseOnce;
import io.jrxe.internal.runtime.Listing;
import io.jrxe.internal.runtime.MemoryBudget;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.transport.Engine;
import io.jrxe.internal.transport.Limits;
import io.jrxe.internal.transport.io.DeviceTables;
import io.jrxe.internal.transport.qp.QpSnapshot;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.AsyncEvent;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.Mtu;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The inside of a {@code Device} (Linux: {@code rxe_dev}): its lanes, port and events. */
public final class DeviceContext {
    /** The {@code Device} that users see. */
    public final Object handle;

    public final RxeContext rxe;
    public final DeviceOptions options;
    /** If not, it has its own UDP port only while something holds that. */
    public final boolean openedWithPort;

    /** That of the first lane. */
    public final Link link;

    public final Lanes lanes;
    final DeviceTables tables;
    public final ResourceNode node;
    public final NetdevMonitor.Port port;
    public final AsyncEventQueue events;
    public final StorageSync storage;

    private final Runnable leaveJmx;
    private final CloseOnce closing;
    private final Map<Class<?>, Object> attachments = new ConcurrentHashMap<>();
    private final MemoryBudget freePages = new MemoryBudget(PagePool.DEVICE_BYTES);
    private final Map<Lane, PagePool> pages = new ConcurrentHashMap<>();
    private volatile @Nullable Executor declaredLoop;

    DeviceContext(
            RxeContext rxe,
            InetAddress address,
            DeviceOptions options,
            boolean withPort,
            Function<DeviceContext, Object> newHandle) {
        this.rxe = rxe;
        this.options = options;
        openedWithPort = withPort;
        handle = newHandle.apply(this);
        events = new AsyncEventQueue(rxe.scheduler);
        storage = new StorageSync(rxe.scheduler);
        closing = new CloseOnce(rxe.scheduler);
        try (Cleanup cleanup = new Cleanup()) {
            NetdevState state = rxe.netdevs.read(address);
            Link.Factory links = rxe.environment.links();
            link = withPort ? links.open(address, options, state) : links.openWithoutPort(address, options, state);
            cleanup.add(link::awaitClosed);
            cleanup.add(link::close);
            tables = new DeviceTables(new KeyTable(rxe.environment.random(), Limits.KEYS, rxe.lockdep));
            lanes = new Lanes(this);
            node = new ResourceNode(lanes.first, "the device", lanes::close);
            leaveJmx = rxe.showInJmx(this::beanName, () -> Beans.ofDevice(this));
            cleanup.add(leaveJmx);
            cleanup.add(node::close);
            lanes.first.start();
            port = rxe.netdevs.watch(address, state, this::onNetdevChange);
            cleanup.dismiss();
        }
    }

    /** True from before the watchers hear of the close. */
    public boolean isClosing() {
        return closing.hasBegun();
    }

    public boolean inBackground() {
        return lanes.all().stream().anyMatch(lane -> lane.link.inBackground());
    }

    /** See {@link Lanes#handOver}. */
    public void handOver() {
        lanes.handOver();
    }

    /** Makes an event loop the driver of all lanes, present and later. */
    public void runOn(Executor eventLoop) {
        lanes.first.runOn(eventLoop);
        declaredLoop = eventLoop;
        lanes.all().stream().skip(1).forEach(lane -> lane.runOn(eventLoop));
    }

    public long counter(Counter counter) {
        long sum = 0;
        for (Lane lane : lanes.all()) {
            sum += lane.engine.io.counters.get(counter);
        }
        return sum;
    }

    /** By number. It takes the lane locks, for a few at a time. */
    public List<QpSnapshot> queuePairs() {
        List<QpSnapshot> seen = new ArrayList<>();
        for (Lane lane : lanes.all()) {
            Engine engine = lane.engine;
            seen.addAll(Listing.of(lane::run, engine::queuePairs, qp -> engine.has(qp) ? qp.snapshot() : null));
        }
        seen.sort(Comparator.comparingInt(qp -> qp.number));
        return seen;
    }

    public List<MrSnapshot> regions() {
        return tables.keys.regions(link.address());
    }

    public PagePool pages(Lane lane) {
        return pages.computeIfAbsent(lane, absent -> new PagePool(freePages));
    }

    /** What a module above keeps for each device, made when it is first asked for (Linux: {@code ib_get_client_data}). */
    public <T> T attachment(Class<T> type, Function<DeviceContext, T> create) {
        return type.cast(attachments.computeIfAbsent(type, absent -> create.apply(this)));
    }

    /** With no lock held. Gives a region or a window its key, for as long as the returned node is open. */
    public ResourceNode addKey(
            String name, MemoryKey key, OptionalInt chosenKey, boolean choseIova, ResourceNode domain) {
        domain.checkOpen();
        tables.keys.add(key, chosenKey, choseIova);
        return ResourceNode.shared(name, () -> removeKey(key), domain);
    }

    public void close() {
        closing.run(() -> Cleanup.runAll(
                () -> rxe.announceClosing(this),
                port::close,
                leaveJmx,
                node::close,
                events::wakeAll,
                lanes::awaitClosed,
                () -> storage.await(region -> true),
                () -> rxe.remove(this)));
        if (!CloseOnce.inCallback()) {
            lanes.awaitClosed(); // the first close could not wait for a background thread if it ran on it
        }
    }

    public Mtu activeMtu() {
        return port.query().largestMtu(options.maxMtu());
    }

    /** The active MTU, or what the route to a peer carries if that is less. It makes system calls. */
    public Mtu pathMtu(InetSocketAddress peer) {
        return PacketLayout.largestMtu(link.routeMtu(UdpAddress.of(peer)), activeMtu());
    }

    @Override
    public String toString() {
        return "device " + link.address();
    }

    /** Gives a new lane what the others have been told. */
    void adopt(Lane lane) {
        rxe.adopt(lane);
        Executor eventLoop = declaredLoop;
        try {
            if (eventLoop != null) {
                lane.runOn(eventLoop);
            }
        } catch (RejectedExecutionException loopEnded) {
            declaredLoop = null;
        }
    }

    /** Two stacks may each have a device on one address. */
    private String beanName(int instance) {
        return "type=Device,address=\"" + link.address() + '"' + (instance == 1 ? "" : ",instance=" + instance);
    }

    private void removeKey(MemoryKey key) {
        tables.keys.remove(key, lanes::pass);
        if (key instanceof Mr region && region.storeListener instanceof StoreWatch watch) {
            watch.wakeAll();
        }
    }

    private void onNetdevChange(NetdevState old, NetdevState now) {
        if (old.hasAddress() != now.hasAddress()) {
            String change = now.hasAddress() ? " has its address again" : " has lost its address";
            events.raise(AsyncEvent.Type.GID_CHANGE, handle, this + change);
        }
        if (old.isActive() && !now.isActive()) {
            lanes.first.run(() -> lanes.first.engine.io.counters.increment(Counter.LINK_DOWNED));
            events.raise(AsyncEvent.Type.PORT_ERROR, handle, "the port of " + this + " is down");
        } else if (!old.isActive() && now.isActive()) {
            events.raise(AsyncEvent.Type.PORT_ACTIVE, handle, "the port of " + this + " is up");
        }
    }
}
