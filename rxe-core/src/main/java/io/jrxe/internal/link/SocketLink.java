package io.jrxe.internal.link;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.runtime.Buffers;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.spi.Datagram;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.UdpAddress;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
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
 * What the native and the NIO link share: the buffers, the background thread, and a socket for each multicast group.
 *
 * @param <S> the type of socket
 */
public abstract class SocketLink<S> implements Link {
    private static final int AMPLE_SOCKET_BUFFER = 2 << 20;

    public final S socket;
    public final Datagram inbox;
    public final BackgroundThread background;

    private final IoOps readInterest;
    private final AddressVector unicast;
    private final ByteBuffer sendBuffer = Buffers.allocateAligned(Datagram.CAPACITY);
    private final Map<InetAddress, Group> groups = new HashMap<>();
    private final Queue<Group> readableGroups = new ConcurrentLinkedQueue<>();
    private volatile @Nullable Reader reader;

    public SocketLink(S socket, UdpAddress address, IoHandlerFactory handlers, IoOps readInterest, Cleanup cleanup) {
        this.readInterest = readInterest;
        this.socket = socket;
        unicast = AddressVector.to(address);
        inbox = new Datagram(address, Buffers.allocateAligned(Datagram.CAPACITY));
        background = new BackgroundThread("loop-" + address, handlers); // the commands find a JVM by this name
        cleanup.add(background::close);
    }

    public abstract boolean receiveFrom(S from, AddressVector arrival) throws IOException;

    public abstract S openGroup(InetAddress group) throws IOException;

    public abstract IoHandle handleOf(S watched, Runnable onReadable);

    public abstract void closeSocket(S closed);

    @Override
    public final UdpAddress address() {
        return unicast.destination();
    }

    @Override
    public final ByteBuffer sendBuffer() {
        return sendBuffer;
    }

    @Override
    public final Datagram inbox() {
        return inbox;
    }

    @Override
    @DontInline
    public final boolean receive() throws IOException {
        // One datagram for each time that the background thread found a group readable, so groups cannot starve the
        // device.
        Group group = readableGroups.poll();
        if (group != null && group.joined && receiveFrom(group.socket, group.arrival)) {
            return true;
        }
        return receiveFrom(socket, unicast);
    }

    @Override
    public final void join(InetAddress address) throws IOException {
        Group group = new Group(openGroup(address), AddressVector.to(new UdpAddress(address, PacketLayout.ROCE_PORT)));
        groups.put(address, group);
        background.execute(group::register);
    }

    @Override
    public final void leave(InetAddress address) {
        Group group = groups.remove(address);
        if (group != null) {
            group.close();
        }
    }

    @Override
    public final void start(Reader newReader) {
        reader = newReader;
        background.start(newReader::onAlarm);
    }

    @Override
    public final void wakeBy(long deadlineNs) {
        background.wakeBy(deadlineNs);
    }

    @Override
    public void close() {
        groups.values().forEach(Group::close);
        groups.clear();
        closeSocket(socket);
        background.close();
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

    /** Only once the link has started. */
    public final Reader reader() {
        return Objects.requireNonNull(reader);
    }

    private final class Group {
        final S socket;
        final AddressVector arrival;
        boolean joined = true;
        private @Nullable IoRegistration registration;

        Group(S socket, AddressVector arrival) {
            this.socket = socket;
            this.arrival = arrival;
        }

        /** On the background thread. */
        void register() {
            try {
                registration = background.sleeper.register(handleOf(socket, this::onReadable));
                registration.submit(readInterest);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        /** The socket closes on the background thread, so that a reused descriptor is never mistaken for this one. */
        void close() {
            joined = false;
            background.execute(() -> {
                if (registration != null) {
                    registration.cancel();
                }
                closeSocket(socket);
            });
        }

        private void onReadable() {
            if (!readableGroups.contains(this)) {
                readableGroups.add(this);
            }
            reader().onReadable();
        }
    }
}
