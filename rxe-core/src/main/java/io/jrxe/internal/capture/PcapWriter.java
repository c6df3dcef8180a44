package io.jrxe.internal.capture;

import static io.jrxe.internal.runtime.Logging.LOG;

import io.jrxe.internal.spi.Datagram;
import io.jrxe.internal.spi.PacketTap;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.IpHeader;
import io.jrxe.internal.wire.UdpAddress;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Writes packets as a pcap file of Ethernet frames. The packet path only queues a copy; if the disk falls far behind,
 * packets are left out and counted. Thread safe.
 */
public final class PcapWriter implements PacketTap {
    private static final int NANOSECOND_MAGIC = 0xA1B23C4D;
    private static final int LINK_TYPE_ETHERNET = 1;
    private static final int RECORD_HEADER = 16;
    private static final int ETHERNET_HEADER = 14;
    private static final long MAX_BACKLOG_BYTES = 32 << 20;
    private static final long NS_PER_SECOND = 1_000_000_000;

    private final Path path;
    private final OutputStream file;
    private final Executor executor;
    private final LongSupplier epochNs;
    private final Queue<byte[]> backlog = new ConcurrentLinkedQueue<>();
    private final AtomicLong backlogBytes = new AtomicLong();
    private final AtomicLong leftOut = new AtomicLong();
    private final AtomicBoolean drainQueued = new AtomicBoolean();
    private final ReentrantLock writing = new ReentrantLock();
    private @Nullable IOException failure;
    private boolean closed;

    public PcapWriter(Path path, Executor executor, LongSupplier epochNs) throws IOException {
        this.path = path;
        this.executor = executor;
        this.epochNs = epochNs;
        file = new BufferedOutputStream(Files.newOutputStream(path), Datagram.CAPACITY);
        file.write(ByteBuffer.allocate(24)
                .putInt(NANOSECOND_MAGIC)
                .putShort((short) 2)
                .putShort((short) 4)
                .putLong(0)
                .putInt(Datagram.CAPACITY)
                .putInt(LINK_TYPE_ETHERNET)
                .array());
    }

    @Override
    public void add(
            ByteBuffer packets, int offset, int length, UdpAddress source, AddressVector route, int idAndFlags) {
        int ipAt = RECORD_HEADER + ETHERNET_HEADER;
        int udpAt = ipAt + IpHeader.length(source);
        int size = udpAt + IpHeader.UDP_LENGTH + length;
        if (backlogBytes.get() > MAX_BACKLOG_BYTES) {
            leftOut.incrementAndGet();
            return;
        }
        long now = epochNs.getAsLong();
        byte[] bytes = new byte[size];
        ByteBuffer frame = ByteBuffer.wrap(bytes)
                .putInt((int) (now / NS_PER_SECOND))
                .putInt((int) (now % NS_PER_SECOND))
                .putInt(size - RECORD_HEADER)
                .putInt(size - RECORD_HEADER)
                .putShort(ipAt - 2, (short) (source.isIpv4() ? 0x0800 : 0x86DD));
        IpHeader.put(frame, ipAt, source, route, idAndFlags, length);
        IpHeader.putUdp(frame, udpAt, source, route.destination(), length);
        frame.put(size - length, packets, offset, length);
        backlog.add(bytes);
        backlogBytes.addAndGet(size);
        if (drainQueued.compareAndSet(false, true)) {
            try {
                executor.execute(this::drain);
            } catch (OutOfMemoryError e) {
                drainQueued.set(false); // the next packet tries again
            }
        }
    }

    public long leftOut() {
        return leftOut.get();
    }

    /** Writes what is queued, and throws the first failure of any write. */
    public void close() {
        writing.lock();
        try {
            if (closed) {
                return;
            }
            drain();
            closed = true;
            file.close();
            if (leftOut() > 0) {
                LOG.log(
                        Level.WARNING,
                        "The capture " + path + " lacks " + leftOut() + " packets: the disk was too slow");
            }
            if (failure != null) {
                throw failure;
            }
        } catch (IOException e) {
            throw new UncheckedIOException("cannot write the capture " + path + ": " + e.getMessage(), e);
        } finally {
            writing.unlock();
        }
    }

    /** Writes what is queued. */
    public void drain() {
        writing.lock();
        try {
            drainQueued.set(false);
            for (byte[] frame = backlog.poll(); frame != null && !closed; frame = backlog.poll()) {
                backlogBytes.addAndGet(-frame.length);
                file.write(frame);
            }
            if (!closed) {
                file.flush(); // so that a killed process leaves a whole file
            }
        } catch (IOException e) {
            failure = failure == null ? e : failure;
        } finally {
            writing.unlock();
        }
    }
}
