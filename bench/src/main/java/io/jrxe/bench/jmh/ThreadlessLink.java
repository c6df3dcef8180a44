package io.jrxe.bench.jmh;

import io.jrxe.internal.runtime.Buffers;
import io.jrxe.internal.spi.Datagram;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.wire.UdpAddress;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the links in memory share: the buffers, and having no thread, alarm or group. */
abstract class ThreadlessLink implements Link {
    private static final int MAX_SEGMENTS = 64;

    private final UdpAddress address;
    private final ByteBuffer sendBuffer = Buffers.allocateAligned(Datagram.CAPACITY);
    private final Datagram inbox;

    ThreadlessLink(UdpAddress address) {
        this.address = address;
        inbox = new Datagram(address, Buffers.allocateAligned(Datagram.CAPACITY));
    }

    @Override
    public UdpAddress address() {
        return address;
    }

    @Override
    public Features features() {
        return new Features(true, true, 4 << 20, List.of(), List.of());
    }

    @Override
    public ByteBuffer sendBuffer() {
        return sendBuffer;
    }

    @Override
    public int maxSegments(UdpAddress destination) {
        return MAX_SEGMENTS;
    }

    @Override
    public Datagram inbox() {
        return inbox;
    }

    @Override
    public void join(InetAddress group) throws IOException {
        throw new IOException("a wire in memory has no groups");
    }

    @Override
    public void leave(InetAddress group) {}

    @Override
    public void start(Reader reader) {}

    @Override
    public void wakeBy(long deadlineNs) {}

    @Override
    public void watch(Watcher watcher) {}

    @Override
    public @Nullable Sleeper sleeper() {
        return null;
    }

    @Override
    public void close() {}

    @Override
    public void awaitClosed() {}
}
