package io.jrxe.stress;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.jrxe.internal.runtime.Nanos;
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
import java.util.concurrent.atomic.AtomicLong;

/**
 * A link with no socket and no thread. A packet is a task for whoever polls, and wakes only the one that is watching.
 * A sleep ignores its timeout, which would hide a lost wake-up.
 */
final class FakeLink implements Link, Link.Sleeper {
    private static final UdpAddress ADDRESS = new UdpAddress(InetAddress.getLoopbackAddress(), 0);
    private static final ByteBuffer UNUSED = ByteBuffer.allocateDirect(Datagram.CAPACITY);

    private final FakeScheduler scheduler;
    private final boolean canSleep;
    private final Queue<Runnable> packets = new ConcurrentLinkedQueue<>();
    private final Semaphore wakeUps = new Semaphore(0);
    private final AtomicLong alarmNs = new AtomicLong(Nanos.FOREVER);
    private Reader reader;
    private volatile Watcher watcher = Watcher.NOBODY;
    volatile boolean slept;

    FakeLink(FakeScheduler scheduler, boolean canSleep) {
        this.scheduler = scheduler;
        this.canSleep = canSleep;
    }

    void arrive(Runnable packet) {
        packets.add(packet);
        if (watcher == Watcher.SLEEPER) {
            wake();
        }
    }

    /** Does what the background thread would for a packet, and returns false if it would sleep on. */
    boolean runReader() {
        boolean readable = watcher == Watcher.BACKGROUND && !packets.isEmpty();
        if (readable) {
            reader.onReadable();
        }
        return readable;
    }

    /** Jumps to the alarm and rings it. Returns false if none is set. One thread at a time. */
    boolean runAlarm() {
        long dueNs = alarmNs.getAndSet(Nanos.FOREVER);
        boolean set = dueNs < Nanos.FOREVER;
        if (set) {
            scheduler.advanceTo(dueNs);
            reader.onAlarm();
        }
        return set;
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
    public void sleepUntil(long deadlineNs) {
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
    public void start(Reader newReader) {
        reader = newReader;
    }

    @Override
    public void watch(Watcher wanted) {
        watcher = wanted;
    }

    @Override
    public void wakeBy(long deadlineNs) {
        alarmNs.accumulateAndGet(deadlineNs, Math::min);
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
    public int maxSegments(UdpAddress destination) {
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
