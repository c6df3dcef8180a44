package io.jrxe.internal.link.epoll;

import io.jrxe.internal.host.NetdevState;
import io.jrxe.internal.link.BackgroundThread;
import io.jrxe.internal.link.IoSleeper;
import io.jrxe.internal.link.SocketLink;
import io.jrxe.internal.link.SourceCache;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.runtime.Descriptors;
import io.jrxe.internal.runtime.Failures;
import io.jrxe.internal.spi.Datagram;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.spi.UdpSocket;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.RdmaException;
import io.netty.channel.DefaultSelectStrategyFactory;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.epoll.LinuxSocket;
import io.netty.channel.unix.Buffer;
import io.netty.channel.unix.DatagramSocketAddress;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Netty's native Linux sockets, called directly by whichever thread holds the lane lock. */
public final class EpollLink extends SocketLink<LinuxSocket> {
    private static final int MAX_EVENTS = 64;
    private static final int MAX_THREADS = Runtime.getRuntime().availableProcessors();
    static final IoHandlerFactory HANDLERS =
            EpollIoHandler.newFactory(MAX_EVENTS, DefaultSelectStrategyFactory.INSTANCE);

    private final DeviceOptions options;
    private final int interfaceIndex;
    private final Set<InetSocketAddress> wildcards;
    private final long receiveAddress;
    private final @Nullable BatchReader batchReader;
    private final SourceCache sources = new SourceCache();
    private final List<BackgroundThread> laneThreads = new ArrayList<>();
    final Offloads offloads;
    final EpollGate gate;
    private final LoopWatch loopWatch;
    private final IoSleeper sleeper;
    final BatchLimit batchLimit;

    /** Initializes the classes that take most of the time of a JVM's first {@link #open}. */
    public static void initializeClasses() throws IllegalAccessException {
        for (Class<?> type : List.of(NetUtil.class, EpollIoHandler.class, NettyCalls.class)) {

            MethodHandles.lookup().ensureInitialized(type);
        }
    }

    /** For the wildcards, see {@link BoundPort#take}. */
    public static EpollLink open(
            InetAddress address,
            DeviceOptions options,
            NetdevState state,
            Set<InetSocketAddress> wildcards,
            boolean withPort)
            throws IOException {
        InetSocketAddress wanted = new InetSocketAddress(address, options.udpPort());
        try (Cleanup cleanup = new Cleanup()) {
            BoundPort own = withPort ? BoundPort.take(wanted, options, state.index(), wildcards) : null;
            if (own != null) {
                cleanup.add(own::close);
            }
            int port =
                    own == null ? wanted.getPort() : own.socket().localAddress().getPort();
            UdpAddress local = new UdpAddress(address, port);
            EpollLink link =
                    new EpollLink(local, options, state.index(), wildcards, newThread(local, HANDLERS), null, cleanup);
            if (own != null) {
                link.setOwnSocket(new EpollSocket(link, own, null));
            }
            cleanup.dismiss();
            return link;
        }
    }

    /** A device's first lane knows no offloads yet. */
    private EpollLink(
            UdpAddress address,
            DeviceOptions options,
            int interfaceIndex,
            Set<InetSocketAddress> wildcards,
            BackgroundThread background,
            @Nullable Offloads known,
            Cleanup cleanup)
            throws IOException {
        super(address, background, EpollIoOps.EPOLLIN, cleanup);
        this.options = options;
        this.interfaceIndex = interfaceIndex;
        this.wildcards = wildcards;
        receiveAddress = Buffer.memoryAddress(inbox.buffer);
        offloads = known != null ? known : Offloads.find(inbox, options);
        batchReader = offloads.readsBatches() ? BatchReader.create(inbox) : null;
        batchLimit = new BatchLimit(offloads.gso(), this::routeMtu);
        gate = new EpollGate();
        cleanup.add(gate::close);
        loopWatch = new LoopWatch(gate.epoll);
        sleeper = new IoSleeper(HANDLERS);
        cleanup.add(sleeper::close);
        sleeper.register(LinuxSockets.handle(gate.epoll, () -> {})).submit(EpollIoOps.EPOLLIN);
    }

    /** The first of them has this link's thread, and the later ones take theirs in turn. */
    @Override
    public Link newLane() throws IOException {
        Descriptors.requireHeadroom();
        laneThreads.removeIf(BackgroundThread::isClosed); // of a lane that could not be finished
        int count = laneThreads.size();
        BackgroundThread thread = count == 0
                ? background
                : count < MAX_THREADS ? newThread(address(), HANDLERS) : laneThreads.get(count - MAX_THREADS);
        try (Cleanup cleanup = new Cleanup()) {
            EpollLink link = new EpollLink(address(), options, interfaceIndex, wildcards, thread, offloads, cleanup);
            thread.start();
            laneThreads.add(thread);
            cleanup.dismiss();
            return link;
        }
    }

    @Override
    public void start(Reader reader) {
        background.execute(() -> Failures.retry(() -> loopWatch.register(background.sleeper, reader)));
        super.start(reader);
    }

    @Override
    public Features features() {
        return offloads.describe(options);
    }

    @Override
    public int maxSegments(UdpAddress destination) {
        return batchLimit.maxSegments(destination);
    }

    @Override
    public int routeMtu(UdpAddress destination) {
        try {
            return LinuxSockets.routeMtu(address().address(), destination.socketAddress());
        } catch (IOException | RdmaException noRouteOrDescriptor) {
            return UNKNOWN_MTU;
        }
    }

    @Override
    public UdpSocket bind(int port) {
        InetSocketAddress wanted = new InetSocketAddress(address().address(), port);
        try {
            return new EpollSocket(this, BoundPort.take(wanted, options, interfaceIndex, wildcards), null);
        } catch (IOException e) {
            throw cannotBind(wanted, false, e);
        }
    }

    @Override
    public UdpSocket connect(int port, UdpAddress peer) throws IOException {
        LinuxSocket socket = LinuxSockets.connected(
                new InetSocketAddress(address().address(), port), peer.socketAddress(), options.socketBuffer());
        return new EpollSocket(this, new BoundPort(socket, null), peer);
    }

    @Override
    public void watch(Watcher watcher) {
        gate.setOpen(watcher != Watcher.NOBODY);
        loopWatch.follow(watcher);
    }

    @Override
    public boolean hasEventLoops() {
        return true;
    }

    @Override
    public boolean canWake(Executor eventLoop) {
        return eventLoop instanceof IoEventLoop loop && loop.isCompatible(EpollIoHandle.class);
    }

    @Override
    public boolean setEventLoop(@Nullable Executor eventLoop) {
        if (eventLoop == null) {
            loopWatch.leaveLoop();
        }
        return eventLoop instanceof IoEventLoop loop && loopWatch.moveTo(loop, reader());
    }

    @Override
    public @Nullable Executor eventLoop() {
        return loopWatch.loop();
    }

    @Override
    public Sleeper sleeper() {
        return sleeper;
    }

    @Override
    public void close() {
        sleeper.close();
        loopWatch.close(); // before the gate closes, so that a reused descriptor is never mistaken for it

        super.close();
        gate.close();
    }

    /** Each readable socket gives one datagram in its turn. */
    @Override
    public boolean receivePolled() throws IOException {
        EpollSocket only = gate.only();
        if (only != null) {
            return receiveFrom(only.socket, only.arrival, only.peer);
        } else if (receiveReady()) {
            return true;
        }
        gate.ask();
        return receiveReady();
    }

    @Override
    public boolean receiveFrom(LinuxSocket from, AddressVector arrival, @Nullable UdpAddress peer) throws IOException {
        try {
            return batchReader != null ? batchReader.receive(from, arrival) : receivePacket(from, arrival);
        } catch (IOException e) {
            if (peer == null) {
                throw e;
            }
            // ICMP has told of an earlier packet. Whatever else it may say, that packet's resend finds out.
            inbox.setRefusal(peer, arrival);
            return LinuxSockets.isRefused(e);
        }
    }

    @Override
    public LinuxSocket openGroup(InetAddress group) throws IOException {
        return LinuxSockets.group(group, PacketLayout.ROCE_PORT, options.socketBuffer(), interfaceIndex);
    }

    @Override
    public IoHandle handleOf(LinuxSocket watched, Runnable onReadable) {
        return LinuxSockets.handle(watched, onReadable);
    }

    @Override
    public void closeSocket(LinuxSocket closed) {
        LinuxSockets.close(closed);
    }

    private boolean receiveReady() throws IOException {
        for (EpollSocket next = gate.nextReady(); next != null; next = gate.nextReady()) {
            if (receiveFrom(next.socket, next.arrival, next.peer)) {
                return true;
            }
        }
        return false;
    }

    private boolean receivePacket(LinuxSocket from, AddressVector arrival) throws IOException {
        DatagramSocketAddress sender = from.recvFromAddress(receiveAddress, 0, Datagram.CAPACITY);
        if (sender != null) {
            inbox.set(sender.receivedAmount(), 0, sources.find(sender), arrival);
        }
        return sender != null;
    }
}
