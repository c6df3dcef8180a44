package io.jrxe.stress;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.spi.Datagram;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.UdpAddress;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;

/**
 * A link with no socket and no thread. A packet is a task for whoever polls, and wakes only the one that is watching.
 * A sleep ignores its timeout, which would hide a lost wake-up.
 */
final class FakeLink implements Link, Link.Sleeper {
    private static final UdpAddress ADDRESS = new UdpAddress(InetAddress.getLoopbackAddress(), 0);
    private static final ByteBuffer UNUSED = ByteBuffer.allocateDirect(Datagram.CAPACITY);

    private final Scheduler scheduler;
    private final boolean canSleep;
    private final Queue<Runnable> packets = new ConcurrentLinkedQueue<>();
    private final Semaphore wakeUps = new Semaphore(0);
    private Runnable reader = () -> {};
    private volatile Watcher watcher = Watcher.NOBODY;
    volatile boolean slept;

    FakeLink(Scheduler scheduler, boolean canSleep) {
        this.scheduler = scheduler;
        this.canSleep = canSleep;
    }

    void arrive(Runnable packet) {
        packets.add(packet);
        if (watcher == Watcher.SLEEPER) {
            wake();
        }
    }

    /** Does what the loop would for a packet, and returns false if it would sleep on. */
    boolean runReader() {
        boolean readable = watcher == Watcher.LOOP && !packets.isEmpty();
        if (readable) {
            reader.run();
        }
        return readable;
    }

    @Override
    public boolean receive() {
        Runnable packet = packets.poll();
        if (packet != null) {
            packet.run();
        }
        return false; // nothing to parse
    }

    @Override
    public void sleep(long timeoutNs) {
        slept = true;
        boolean readable = watcher == Watcher.SLEEPER && !packets.isEmpty();
        try {
            if (!readable && !wakeUps.tryAcquire(Patience.limit().toNanos(), NANOSECONDS)) {
                throw new InterruptedException("nobody woke it");
            }
            wakeUps.drainPermits();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void wake() {
        wakeUps.release();
    }

    @Override
    public void onReadable(Runnable newReader) {
        reader = newReader;
    }

    @Override
    public void watch(Watcher wanted) {
        watcher = wanted;
    }

    @Override
    public Scheduler.Timer schedule(long delayNs, Runnable task) {
        return scheduler.schedule(delayNs, task);
    }

    @Override
    public Sleeper sleeper() {
        return canSleep ? this : null;
    }

    @Override
    public UdpAddress address() {
        return ADDRESS;
    }

    @Override
    public Features features() {
        return new Features(false, false, 1 << 20, List.of(), List.of());
    }

    @Override
    public ByteBuffer sendBuffer() {
        return UNUSED.duplicate();
    }

    @Override
    public Datagram inbox() {
        return new Datagram(ADDRESS, UNUSED.duplicate());
    }

    @Override
    public int maxSegments() {
        return 1;
    }

    @Override
    public boolean send(int offset, int length, int segmentSize, AddressVector path) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void join(InetAddress group) {}

    @Override
    public void leave(InetAddress group) {}

    @Override
    public void close() {}

    @Override
    public void awaitClosed() {}
}
