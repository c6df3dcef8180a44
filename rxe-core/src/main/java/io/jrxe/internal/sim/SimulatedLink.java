package io.jrxe.internal.sim;

import static java.util.Objects.requireNonNull;

import io.jrxe.internal.host.NetdevState;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.spi.Datagram;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.spi.PacketTooLargeException;
import io.jrxe.internal.spi.UdpSocket;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.internal.wire.IpHeader;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.internal.wire.WirePacket;
import io.jrxe.verbs.DeviceOptions;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A lane's sockets on the simulated network. Batches are cut into packets as they leave, as on a real wire. */
final class SimulatedLink implements Link {
    private static final int MAX_SEGMENTS = 64;
    /** The bytes of what stands in the queue for a refusal. */
    private static final byte[] REFUSAL = {};

    final SimulatedHost host;

    private final Simulator simulator;

    private final UdpAddress address;
    private final DeviceOptions options;
    private final ByteBuffer sendBuffer = ByteBuffer.allocate(Datagram.CAPACITY);
    private final Datagram inbox;
    private final Queue<WirePacket> arrived = new ArrayDeque<>();
    private final Set<InetAddress> groups = new HashSet<>();
    private final @Nullable SimulatedSleeper sleeper;
    private final Set<SimulatedSocket> sockets = new LinkedHashSet<>();
    private @Nullable UdpSocket own;
    private @Nullable Reader reader;
    private Scheduler.@Nullable Timer alarm;
    private long alarmNs;
    private long queuedBytes;
    private Watcher watcher = Watcher.NOBODY;
    private boolean readerScheduled;
    private boolean closed;

    SimulatedLink(
            Simulator simulator, SimulatedHost host, UdpAddress address, DeviceOptions options, boolean withPort) {
        this.simulator = simulator;
        this.host = host;
        this.address = address;
        this.options = options;
        inbox = new Datagram(address, ByteBuffer.allocate(Datagram.CAPACITY));
        sleeper = simulator.callers.areEnabled() ? new SimulatedSleeper() : null;
        setOwnPort(withPort);
        simulator.wire.links.add(this);
    }

    boolean isIn(InetAddress group) {
        return groups.contains(group);
    }

    /** Like Linux, it holds twice the buffer that was asked for, and drops the rest. */
    void arrive(WirePacket packet) {
        if (!closed && state().up() && queuedBytes < 2L * options.socketBuffer()) {
            queuedBytes += packet.bytes().length;
            arrived.add(packet);
            scheduleReader();
            if (sleeper != null && watcher != Watcher.NOBODY) {
                sleeper.unpark();
            }
        }
    }

    @Override
    public Link newLane() {
        return new SimulatedLink(simulator, host, address, options, false);
    }

    @Override
    public UdpAddress address() {
        return address;
    }

    @Override
    public Features features() {
        return new Features(options.gso(), options.gro(), options.socketBuffer(), List.of(), List.of());
    }

    @Override
    public ByteBuffer sendBuffer() {
        return sendBuffer;
    }

    @Override
    public int maxSegments(UdpAddress destination) {
        return options.gso() ? MAX_SEGMENTS : 1;
    }

    @Override
    public boolean hasOwnPort() {
        return own != null;
    }

    @Override
    public void setOwnPort(boolean bound) {
        if (own != null) {
            own.close();
            own = null;
        }
        if (bound) {
            own = bind(address.port());
        }
    }

    @Override
    public UdpSocket bind(int port) {
        return new SimulatedSocket(port, null);
    }

    @Override
    public UdpSocket connect(int port, UdpAddress peer) {
        return new SimulatedSocket(port == 0 ? simulator.wire.ports.freePort(address.address()) : port, peer);
    }

    @Override
    public boolean send(int offset, int length, int segmentSize, AddressVector path) throws IOException {
        if (own == null) {
            throw new IOException("the device does not have UDP port " + address.port());
        }
        return own.send(offset, length, segmentSize, path);
    }

    private boolean sendFrom(UdpAddress source, int offset, int length, int segmentSize, AddressVector path)
            throws IOException {
        if (closed) {
            return true;
        } else if (!state().up()) {
            throw new IOException("Network is unreachable");
        }
        AddressVector scoped = onThisLink(path);
        int ipLength = IpHeader.length(address) + IpHeader.UDP_LENGTH + Math.min(length, segmentSize);
        int mtu = routeMtu(path.destination());
        if (ipLength > mtu) {
            throw new PacketTooLargeException(ipLength, mtu);
        }
        for (int at = 0; at < length; at += segmentSize) {
            byte[] bytes = new byte[Math.min(segmentSize, length - at)];
            sendBuffer.get(offset + at, bytes);
            simulator.wire.carry(new WirePacket(source, scoped, bytes));
        }
        return true;
    }

    @Override
    public int routeMtu(UdpAddress destination) {
        return host.routeMtu(address.address(), Addresses.seenFrom(address.address(), destination.address()));
    }

    @Override
    public Datagram inbox() {
        return inbox;
    }

    /** As with GRO, waiting packets of one flow come together: all of one length, but for a shorter last one. */
    @Override
    public boolean receive() {
        simulator.callers.onLook();
        WirePacket first = arrived.peek();
        if (first == null) {
            return false;
        } else if (first.bytes() == REFUSAL) {
            inbox.setRefusal(arrived.remove().source(), first.path());
            return true;
        }
        int size = first.bytes().length;
        int length = take(0);
        while (options.gro() && size > 0 && length % size == 0 && mayFollow(first, length)) {
            length += take(length);
        }
        inbox.set(length, size, first.source(), first.path());
        return true;
    }

    @Override
    public void join(InetAddress group) {
        groups.add(group);
    }

    @Override
    public void leave(InetAddress group) {
        groups.remove(group);
    }

    @Override
    public void start(Reader newReader) {
        reader = newReader;
    }

    @Override
    public void watch(Watcher newWatcher) {
        watcher = newWatcher;
        scheduleReader();
        simulator.hasPoller |= watcher != Watcher.BACKGROUND && sleeper == null;
    }

    @Override
    public void wakeBy(long deadlineNs) {
        long delayNs = deadlineNs - simulator.timeline.nowNs();
        if ((alarm == null || deadlineNs - alarmNs < 0) && delayNs < Nanos.FOREVER / 2) {
            if (alarm != null) {
                alarm.cancel();
            }
            alarmNs = deadlineNs;
            alarm = schedule(delayNs, () -> {
                alarm = null;
                requireNonNull(reader).onAlarm();
            });
        }
    }

    @Override
    public @Nullable Sleeper sleeper() {
        return sleeper;
    }

    @Override
    public void close() {
        closed = true;
        List.copyOf(sockets).forEach(UdpSocket::close);
        simulator.wire.links.remove(this);
    }

    @Override
    public void awaitClosed() {}

    /** No flow shows on the wire. A socket on a link-local address is tied to its interface, so its destinations need no scope. */
    private AddressVector onThisLink(AddressVector path) {
        UdpAddress to = path.destination();
        UdpAddress scoped = Addresses.lacksScope(to.address())
                ? new UdpAddress(Addresses.seenFrom(address.address(), to.address()), to.port())
                : to;
        return new AddressVector(scoped, path.trafficClass(), path.hopLimit(), null);
    }

    private boolean mayFollow(WirePacket first, int length) {
        WirePacket next = arrived.peek();
        return next != null
                && next.source().equals(first.source())
                && next.path().equals(first.path())
                && next.bytes().length > 0
                && next.bytes().length <= first.bytes().length
                && length + next.bytes().length <= Math.min(MAX_BATCH_BYTES, MAX_SEGMENTS * first.bytes().length);
    }

    private int take(int offset) {
        byte[] bytes = arrived.remove().bytes();
        queuedBytes -= bytes.length;
        int length = Math.min(bytes.length, inbox.buffer.capacity());
        inbox.buffer.put(offset, bytes, 0, length);
        return length;
    }

    private NetdevState state() {
        return host.netdevOf(address.address());
    }

    private void scheduleReader() {
        if (watcher == Watcher.BACKGROUND && !readerScheduled && !arrived.isEmpty()) {
            readerScheduled = true;
            schedule(0, () -> {
                readerScheduled = false;
                if (watcher == Watcher.BACKGROUND) {
                    requireNonNull(reader).onReadable();
                }
                scheduleReader();
            });
        }
    }

    private Scheduler.Timer schedule(long delayNs, Runnable task) {
        return host.scheduler.schedule(delayNs, () -> {
            if (!closed) {
                task.run();
            }
        });
    }

    private final class SimulatedSocket implements UdpSocket, SimulatedPorts.Socket {
        private final UdpAddress local;
        private final @Nullable UdpAddress peer;
        private final Runnable unbind;

        SimulatedSocket(int port, @Nullable UdpAddress peer) {
            this.peer = peer;
            local = new UdpAddress(address.address(), port);
            SimulatedPorts ports = simulator.wire.ports;
            unbind = peer == null ? ports.bind(host, local, this) : ports.connect(local, peer, this);
            sockets.add(this);
        }

        @Override
        public UdpAddress address() {
            return local;
        }

        @Override
        public boolean send(int offset, int length, int segmentSize, AddressVector path) throws IOException {
            return sendFrom(local, offset, length, segmentSize, path);
        }

        @Override
        public void arrive(WirePacket packet) {
            SimulatedLink.this.arrive(packet);
        }

        @Override
        public void refuse() {
            if (peer != null) {
                arrive(new WirePacket(peer, AddressVector.to(local), REFUSAL));
            }
        }

        @Override
        public void close() {
            sockets.remove(this);
            unbind.run();
        }
    }

    private final class SimulatedSleeper implements Sleeper {
        private @Nullable Thread thread;
        private boolean woken;

        @Override
        public void sleepUntil(long deadlineNs) {
            thread = Thread.currentThread();
            try {
                while (!woken && arrived.isEmpty() && host.scheduler.nanoTime() - deadlineNs < 0) {
                    host.scheduler.park(deadlineNs - host.scheduler.nanoTime());
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            } finally {
                thread = null;
                woken = false;
            }
        }

        @Override
        public void wake() {
            woken = true;
            unpark();
        }

        void unpark() {
            if (thread != null) {
                host.scheduler.unpark(thread);
            }
        }
    }
}
