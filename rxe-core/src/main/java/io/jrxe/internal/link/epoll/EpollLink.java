package io.jrxe.internal.link.epoll;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.host.NetdevState;
import io.jrxe.internal.link.IoSleeper;
import io.jrxe.internal.link.SocketLink;
import io.jrxe.internal.link.SourceCache;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.spi.Datagram;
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
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Netty's native Linux socket, called directly by whichever thread holds the lane lock. */
public final class EpollLink extends SocketLink<LinuxSocket> {
    private static final int MAX_EVENTS = 64;
    private static final IoHandlerFactory HANDLERS =
            EpollIoHandler.newFactory(MAX_EVENTS, DefaultSelectStrategyFactory.INSTANCE);

    private final DeviceOptions options;
    private final int interfaceIndex;
    private final BatchWriter writer;
    private final long receiveAddress;
    private final @Nullable BatchReader batchReader;
    private final SourceCache sources = new SourceCache();
    private final boolean gso;
    private final boolean gro;
    private final int socketBuffer;
    private final EpollGate gate;
    private final LoopWatch loopWatch;
    private final IoSleeper sleeper;
    private final BatchLimit batchLimit;

    // What the socket is set to now.
    private int trafficClass;
    private int hopLimit;

    /** Initializes the classes that take most of the time of a JVM's first {@link #open}. */
    public static void initializeClasses() throws IllegalAccessException {
        for (Class<?> type : List.of(NetUtil.class, EpollIoHandler.class, NettyCalls.class)) {

            MethodHandles.lookup().ensureInitialized(type);
        }
    }

    public static EpollLink open(InetAddress address, DeviceOptions options, NetdevState state) throws IOException {
        LinuxSocket socket = LinuxSockets.device(
                new InetSocketAddress(address, options.udpPort()), options.socketBuffer(), state.index());
        try (Cleanup cleanup = new Cleanup()) {
            cleanup.add(() -> LinuxSockets.close(socket));
            EpollLink link = new EpollLink(socket, address, options, state, cleanup);
            cleanup.dismiss();
            return link;
        }
    }

    private EpollLink(
            LinuxSocket socket, InetAddress address, DeviceOptions options, NetdevState state, Cleanup cleanup)
            throws IOException {
        super(socket, new UdpAddress(address, socket.localAddress().getPort()), HANDLERS, EpollIoOps.EPOLLIN, cleanup);
        this.options = options;
        interfaceIndex = state.index();
        writer = new BatchWriter(socket, sendBuffer());
        receiveAddress = Buffer.memoryAddress(inbox.buffer);
        boolean segments = LinuxSockets.provesGso(address, inbox.buffer);
        gso = options.gso() && segments;
        batchReader = BatchReader.create(inbox, address, segments);
        batchLimit = new BatchLimit(gso, this::routeMtu);
        gro = options.gro() && batchReader != null && LinuxSockets.enableGro(socket);
        socketBuffer = socket.getReceiveBufferSize() / 2; // Linux doubles it, for its bookkeeping
        gate = new EpollGate(socket);
        cleanup.add(() -> LinuxSockets.close(gate.epoll));
        loopWatch = new LoopWatch(
                gate.epoll, background.sleeper.register(LinuxSockets.handle(gate.epoll, () -> reader().onReadable())));
        sleeper = new IoSleeper(HANDLERS);
        cleanup.add(sleeper::close);
        sleeper.register(LinuxSockets.handle(gate.epoll, () -> {})).submit(EpollIoOps.EPOLLIN);
    }

    @Override
    public Features features() {
        List<String> advice = adviceOnBuffer(options.socketBuffer(), socketBuffer);

        if (options.gso() && !gso) {
            advice.add("GSO is off, so sending is slow: it needs Linux 4.18, or a sandbox that carries it out");
        }
        List<String> warnings = new ArrayList<>();
        if (options.gro() && batchReader == null) {
            warnings.add(
                    "GRO is off, so receiving is slow: use the Netty version that jrxe names, and on the module path"
                            + " pass --add-opens io.netty.transport.classes.epoll/io.netty.channel.epoll=io.jrxe.core");
        } else if (options.gro() && !gro) {
            warnings.add("GRO is off, so receiving is slow: it needs Linux 5.0");
        }
        advice.addAll(warnings);
        return new Features(gso, gro, socketBuffer, List.copyOf(advice), List.copyOf(warnings));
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
    @DontInline
    public boolean send(int offset, int length, int size, AddressVector path) throws IOException {
        follow(path);
        try {
            return writer.send(offset, length, size, path.destination());
        } catch (IOException e) {
            throw batchLimit.refused(e, length, size, path.destination());
        }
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
        loopWatch.leaveLoop(); // before the gate closes, so that a reused descriptor is never mistaken for it

        LinuxSockets.close(gate.epoll);
        super.close();
    }

    @Override
    public boolean receiveFrom(LinuxSocket from, AddressVector arrival) throws IOException {
        if (batchReader != null) {
            return batchReader.receive(from, arrival);
        }
        DatagramSocketAddress sender = from.recvFromAddress(receiveAddress, 0, Datagram.CAPACITY);
        if (sender != null) {
            inbox.set(sender.receivedAmount(), 0, sources.find(sender), arrival);
        }
        return sender != null;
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

    private void follow(AddressVector path) throws IOException {
        if (path.trafficClass() != trafficClass) {
            LinuxSockets.setTrafficClass(socket, address().isIpv4(), path.trafficClass());
            trafficClass = path.trafficClass();
        }
        if (path.hopLimit() != hopLimit) {
            LinuxSockets.setHopLimit(socket, address().isIpv4(), path.hopLimit());
            hopLimit = path.hopLimit();
        }
    }
}
