package io.jrxe.bench.jmh;

import static java.util.Objects.requireNonNull;

import io.jrxe.internal.queue.Ring;
import io.jrxe.internal.runtime.Buffers;
import io.jrxe.internal.spi.Datagram;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.spi.UdpSocket;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.Flow;
import io.jrxe.internal.wire.UdpAddress;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A lossless wire among the sockets of one device, with lanes and no background thread. Like a socket it copies each batch once
 * each way, and the lanes of different flows share nothing.
 */
final class MemoryPorts {
    private static final int FIRST_FREE_PORT = 40_000;

    private final List<LaneLink> links = new CopyOnWriteArrayList<>();
    private final Map<UdpAddress, Port> bound = new ConcurrentHashMap<>();
    private final Map<Flow, Port> connected = new ConcurrentHashMap<>();
    private final AtomicInteger freePorts = new AtomicInteger(FIRST_FREE_PORT);

    Link open(InetAddress address, int port) {
        LaneLink link = new LaneLink(new UdpAddress(address, port));
        links.add(link);
        return link;
    }

    /** Does the work of the background threads, until the future is done. */
    <T> T serveUntil(CompletableFuture<T> future) {
        while (!future.isDone()) {
            links.forEach(link -> link.reader.ifPresent(Link.Reader::onReadable));
        }
        return future.join();
    }

    private static final class Batch {
        final ByteBuffer bytes = Buffers.allocateAligned(Datagram.CAPACITY);
        int length;
        int segmentSize;

        @Nullable
        UdpAddress source;

        @Nullable
        AddressVector arrival;
    }

    private final class LaneLink extends ThreadlessLink {
        private final Ring<Batch> arrived = new Ring<>(Batch::new);
        private volatile Optional<Reader> reader = Optional.empty();

        LaneLink(UdpAddress address) {
            super(address);
        }

        @Override
        public Link newLane() {
            return open(address().address(), address().port());
        }

        @Override
        public void start(Reader newReader) {
            reader = Optional.of(newReader);
        }

        @Override
        public UdpSocket bind(int port) {
            Port socket = new Port(this, port, null);
            bound.put(socket.address(), socket);
            return socket;
        }

        @Override
        public UdpSocket connect(int port, UdpAddress peer) {
            Port socket = new Port(this, port == 0 ? freePorts.getAndIncrement() : port, peer);
            connected.put(new Flow(socket.address(), peer, false), socket);
            return socket;
        }

        @Override
        public boolean send(int offset, int length, int segmentSize, AddressVector path) throws IOException {
            throw new IOException("this wire has only flows");
        }

        @Override
        public synchronized boolean receive() {
            if (arrived.isEmpty()) {
                return false;
            }
            Batch batch = arrived.remove();
            inbox().buffer.put(0, batch.bytes, 0, batch.length);
            inbox().set(batch.length, batch.segmentSize, requireNonNull(batch.source), requireNonNull(batch.arrival));
            return true;
        }

        synchronized void enqueue(Port from, Port to, int offset, int length, int segmentSize) {
            Batch batch = arrived.add();
            batch.bytes.put(0, from.link.sendBuffer(), offset, length);
            batch.length = length;
            batch.segmentSize = segmentSize;
            batch.source = from.address();
            batch.arrival = to.here;
        }
    }

    private final class Port implements UdpSocket {
        final LaneLink link;
        final AddressVector here;
        private final @Nullable UdpAddress peer;

        /** The connected socket at the other end, once there is one. */
        private @Nullable Port other;

        Port(LaneLink link, int port, @Nullable UdpAddress peer) {
            this.link = link;
            this.peer = peer;
            here = AddressVector.to(new UdpAddress(link.address().address(), port));
        }

        @Override
        public UdpAddress address() {
            return here.destination();
        }

        @Override
        public boolean send(int offset, int length, int segmentSize, AddressVector path) {
            Port to = other;
            if (to == null) {
                to = connected.get(new Flow(path.destination(), address(), false));
                other = peer == null ? null : to;
            }
            to = to != null ? to : requireNonNull(bound.get(path.destination()));
            to.link.enqueue(this, to, offset, length, segmentSize);
            return true;
        }

        @Override
        public void close() {}
    }
}
