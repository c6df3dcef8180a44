package io.jrxe.internal.link;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.runtime.Buffers;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.spi.Datagram;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.spi.UdpSocket;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * What the native and the NIO link share: the buffers, the background thread, the device's own socket, and the sockets that
 * the background thread watches, such as those of multicast groups.
 *
 * @param <S> the type of socket
 */
public abstract class SocketLink<S> implements Link {
    private static final int AMPLE_SOCKET_BUFFER = 2 << 20;

    public final Datagram inbox;
    public final BackgroundThread background;

    private final IoOps readInterest;
    private final UdpAddress address;
    private final BackgroundThread.Alarm alarm;
    private final ByteBuffer sendBuffer;
    private final Map<InetAddress, Watched> groups = new HashMap<>();
    private final Queue<Watched> readable = new ConcurrentLinkedQueue<>();
    private @Nullable UdpSocket own;
    private volatile @Nullable Reader reader;

    public SocketLink(UdpAddress address, BackgroundThread background, IoOps readInterest, Cleanup cleanup) {
        this.background = background;
        alarm = background.newAlarm(() -> reader().onAlarm());
        cleanup.add(alarm::close);
        this.readInterest = readInterest;
        this.address = address;
        sendBuffer = Buffers.allocateAligned(Datagram.CAPACITY);
        inbox = new Datagram(address, Buffers.allocateAligned(Datagram.CAPACITY));
    }

    /** The commands find a JVM by its name. */
    public static BackgroundThread newThread(UdpAddress address, IoHandlerFactory handlers) {
        return new BackgroundThread("loop-" + address, handlers);
    }

    /** Receives from any of the sockets that are not {@link Watched}. */
    public abstract boolean receivePolled() throws IOException;

    /** The peer is where the socket is connected to, if anywhere. */
    public abstract boolean receiveFrom(S from, AddressVector arrival, @Nullable UdpAddress peer) throws IOException;

    public abstract S openGroup(InetAddress group) throws IOException;

    public abstract IoHandle handleOf(S watched, Runnable onReadable);

    public abstract void closeSocket(S closed);

    @Override
    public final UdpAddress address() {
        return address;
    }

    @Override
    public final boolean hasOwnPort() {
        return own != null;
    }

    @Override
    public final void setOwnPort(boolean bound) {
        if (own != null) {
            own.close();
            own = null;
        }
        if (bound) {
            own = bind(address.port());
        }
    }

    /** For a link that had to bind its own port to learn the number. */
    public final void setOwnSocket(UdpSocket socket) {
        own = socket;
    }

    @Override
    public final ByteBuffer sendBuffer() {
        return sendBuffer;
    }

    @Override
    public final boolean send(int offset, int length, int segmentSize, AddressVector path) throws IOException {
        if (own == null) {
            throw new IOException("the device does not have UDP port " + address.port());
        }
        return own.send(offset, length, segmentSize, path);
    }

    @Override
    public final Datagram inbox() {
        return inbox;
    }

    @Override
    @DontInline
    public final boolean receive() throws IOException {
        // One datagram for each time that the background thread found a socket readable, so groups cannot starve the
        // device.
        Watched next = readable.poll();
        return (next != null && next.receive()) || receivePolled();
    }

    @Override
    public final void join(InetAddress group) throws IOException {
        groups.put(group, new Watched(openGroup(group), new UdpAddress(group, PacketLayout.ROCE_PORT), null));
    }

    @Override
    public final void leave(InetAddress group) {
        Watched left = groups.remove(group);
        if (left != null) {
            left.close();
        }
    }

    @Override
    public void start(Reader newReader) {
        reader = newReader;
        background.start();
    }

    @Override
    public final void wakeBy(long deadlineNs) {
        alarm.wakeBy(deadlineNs);
    }

    @Override
    public void close() {
        groups.values().forEach(Watched::close);
        groups.clear();
        setOwnPort(false);
        alarm.close();
    }

    @Override
    public final boolean inBackground() {
        return background.isCurrent();
    }

    @Override
    public final void awaitClosed() {
        background.awaitEnd();
    }

    /** A list of advice that starts with the socket buffer, if the host granted too little of it. */
    public static List<String> adviceOnBuffer(int asked, int granted) {
        List<String> advice = new ArrayList<>();
        if (granted < Math.min(asked, AMPLE_SOCKET_BUFFER)) {
            advice.add("The host caps the socket buffer at " + granted + " bytes, which limits throughput. On Linux:"
                    + " sysctl -w net.core.rmem_max=" + asked + " net.core.wmem_max=" + asked);
        }
        return advice;
    }

    /** Says why a port cannot be had. */
    public static RdmaException cannotBind(InetSocketAddress wanted, boolean inUse, IOException e) {
        String host = Addresses.showShort(wanted.getAddress());
        if (Addresses.lacksScope(wanted.getAddress())) {
            return new RdmaException(
                    Reason.ADDRESS_NOT_AVAILABLE,
                    "cannot bind " + host + ": " + Addresses.askForScope(wanted.getAddress()),
                    e);
        }
        String port = "UDP port " + wanted.getPort() + " on " + host;
        return inUse
                ? new RdmaException(Reason.IN_USE, port + " is in use by another program or device", e)
                : new RdmaException(Reason.ADDRESS_NOT_AVAILABLE, "cannot bind " + port + ": " + e.getMessage(), e);
    }

    /** Only once the link has started. */
    public final Reader reader() {
        return Objects.requireNonNull(reader);
    }

    /** A socket whose packets always wake the background thread. */
    public final class Watched {
        private final S socket;
        private final AddressVector arrival;
        private final @Nullable UdpAddress peer;
        private boolean open = true;
        private @Nullable IoRegistration registration;

        public Watched(S socket, UdpAddress local, @Nullable UdpAddress peer) {
            this.socket = socket;
            this.peer = peer;
            arrival = AddressVector.to(local);
            background.execute(this::register);
        }

        /** The socket closes on the background thread, so that a reused descriptor is never mistaken for this one. */
        public void close() {
            open = false;
            background.execute(() -> {
                if (registration != null) {
                    registration.cancel();
                }
                closeSocket(socket);
            });
        }

        private boolean receive() throws IOException {
            return open && receiveFrom(socket, arrival, peer);
        }

        /** On the background thread. */
        private void register() {
            try {
                registration = background.sleeper.register(handleOf(socket, this::onReadable));
                registration.submit(readInterest);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        private void onReadable() {
            if (!readable.contains(this)) {
                readable.add(this);
            }
            reader().onReadable();
        }
    }
}
