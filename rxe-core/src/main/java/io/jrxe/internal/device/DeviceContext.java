package io.jrxe.internal.device;

import io.jrxe.internal.host.NetdevMonitor;
import io.jrxe.internal.host.NetdevState;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.memory.BufferChain;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.memory.MemoryKey;
import io.jrxe.internal.memory.Mr;
import io.jrxe.internal.memory.MrSnapshot;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.runtime.CloseOnce;
import io.jrxe.internal.runtime.Listing;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.transport.Engine;
import io.jrxe.internal.transport.io.EngineHost;
import io.jrxe.internal.transport.qp.QpSnapshot;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.AsyncEvent;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.RdmaException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The inside of a {@code Device} (Linux: {@code rxe_dev}): its link, engine, port and events. */
public final class DeviceContext implements EngineHost {
    /** The {@code Device} that users see. */
    public final Object handle;

    public final RxeContext rxe;
    public final DeviceOptions options;
    /** If not, it has its own UDP port only while something holds that. */
    public final boolean openedWithPort;

    public final Link link;
    public final Lane lane;
    public final ResourceNode node;
    public final NetdevMonitor.Port port;
    public final AsyncEventQueue events;
    public final StorageSync storage;

    private final Runnable leaveJmx;
    private final CloseOnce closing;
    private final Map<Class<?>, Object> attachments = new ConcurrentHashMap<>();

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
            Engine engine = new Engine(link, options, rxe.environment.random(), this);
            lane = new Lane(engine, link, rxe.scheduler, rxe.lockdep);
            node = new ResourceNode(lane, "the device", lane::close);
            leaveJmx = rxe.showInJmx("Device", "address", link.address(), () -> DeviceBean.of(this));
            cleanup.add(leaveJmx);
            cleanup.add(node::close);
            lane.start();
            port = rxe.netdevs.watch(address, state, this::onNetdevChange);
            cleanup.dismiss();
        }
    }

    /** True from before the watchers hear of the close. */
    public boolean isClosing() {
        return closing.hasBegun();
    }

    public boolean inBackground() {
        return link.inBackground();
    }

    public void handOver() {
        lane.run(lane::release);
    }

    /** By number. It takes the lane lock, for a few at a time. */
    public List<QpSnapshot> queuePairs() {
        Engine engine = lane.engine;
        List<QpSnapshot> seen = Listing.of(lane::run, engine::queuePairs, qp -> engine.has(qp) ? qp.snapshot() : null);
        seen.sort(Comparator.comparingInt(qp -> qp.number));
        return seen;
    }

    /** It takes the lane lock, for a few at a time. */
    public List<MrSnapshot> regions() {
        return Listing.of(lane::run, lane.engine.keys::all, key -> key.snapshot(link.address()));
    }

    /** What a module above keeps for each device, made when it is first asked for (Linux: {@code ib_get_client_data}). */
    public <T> T attachment(Class<T> type, Function<DeviceContext, T> create) {
        return type.cast(attachments.computeIfAbsent(type, absent -> create.apply(this)));
    }

    /** Under the lane lock. Gives a region or a window its key, for as long as the returned node is open. */
    public ResourceNode addKey(
            String name, MemoryKey key, OptionalInt chosenKey, OptionalLong chosenIova, ResourceNode domain) {
        Set<Long> iovas = key.domain.chosenIovas;
        if (chosenIova.isPresent() && iovas.contains(chosenIova.getAsLong())) {
            throw new RdmaException(
                    RdmaException.Reason.IN_USE,
                    String.format("iova %#x is in use in this protection domain", chosenIova.getAsLong()));
        }
        lane.engine.keys.add(key, chosenKey);
        chosenIova.ifPresent(iovas::add);
        Runnable release = () -> {
            lane.engine.keys.remove(key);
            chosenIova.ifPresent(iovas::remove);
        };
        return new ResourceNode(name, release, domain);
    }

    public void close() {
        closing.run(() -> Cleanup.runAll(
                () -> rxe.announceClosing(this),
                port::close,
                leaveJmx,
                node::close,
                events::wakeAll,
                link::awaitClosed,
                () -> storage.await(region -> true),
                () -> rxe.devices.remove(this)));
        if (!CloseOnce.inCallback()) {
            link.awaitClosed(); // the first close could not wait for the background thread if it ran on it
        }
    }

    @Override
    public long nanoTime() {
        return rxe.scheduler.nanoTime();
    }

    @Override
    public Mtu activeMtu() {
        return port.query().largestMtu(options.maxMtu());
    }

    /** The active MTU, or what the route to a peer carries if that is less. It makes system calls. */
    public Mtu pathMtu(InetSocketAddress peer) {
        return PacketLayout.largestMtu(link.routeMtu(UdpAddress.of(peer)), activeMtu());
    }

    @Override
    public void raise(AsyncEvent.Type type, Object source, String description) {
        events.raise(type, source, description);
    }

    @Override
    public void warn(String message, @Nullable Throwable thrown) {
        lane.defer(() -> rxe.warn(this + ": " + message, thrown));
    }

    @Override
    public void force(Mr region, long offset, long length, Consumer<@Nullable Fault> done) {
        BufferChain memory = region.memory();
        lane.defer(() -> {
            try {
                rxe.storage.execute(() -> reportForced(done, storage.force(region, memory, offset, length)));
            } catch (RuntimeException | Error e) {
                reportForced(done, new Fault(Fault.Category.LOCAL_MEMORY, "no thread could force the file: " + e));
            }
        });
    }

    @Override
    public String toString() {
        return "device " + link.address();
    }

    private void reportForced(Consumer<@Nullable Fault> done, @Nullable Fault failure) {
        lane.run(() -> {
            if (!node.isClosed()) {
                done.accept(failure);
                lane.flush();
            }
        });
    }

    private void onNetdevChange(NetdevState old, NetdevState now) {
        if (old.hasAddress() != now.hasAddress()) {
            String change = now.hasAddress() ? " has its address again" : " has lost its address";
            raise(AsyncEvent.Type.GID_CHANGE, handle, this + change);
        }
        if (old.isActive() && !now.isActive()) {
            lane.run(() -> lane.engine.io.counters.increment(Counter.LINK_DOWNED));
            raise(AsyncEvent.Type.PORT_ERROR, handle, "the port of " + this + " is down");
        } else if (!old.isActive() && now.isActive()) {
            raise(AsyncEvent.Type.PORT_ACTIVE, handle, "the port of " + this + " is up");
        }
    }
}
