package io.jrxe.internal.transport.io;

import io.jrxe.internal.memory.Mr;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.spi.PacketIo;
import io.jrxe.internal.spi.PacketTap;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.DeviceOptions;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** What the queue pairs of one lane share: the time, timers, counters, and the ways in and out for packets. */
public final class IoContext {
    public final int laneNumber;

    /** The lane, as a {@linkplain Mr#noteUse set}. */
    public final long lane;

    public final DeviceTables tables;
    public final Counters counters = new Counters();
    public final EngineHost host;
    public final DeviceOptions options;
    public final UdpAddress address;
    public final DropLog dropLog = new DropLog(this);
    public final TimerHeap timers = new TimerHeap();
    public final TxBatch txBatch;
    public final TxScheduler txScheduler;
    public final PendingAcks acks;
    public final RxDemux rxDemux;
    public final FlowTable flows;
    public final PacketPool packetPool = new PacketPool(this);

    public @Nullable FaultInjector faults;

    final QueuePairs queuePairs;

    private List<? extends PacketTap> taps = List.of();
    private final SplittableRandom jitter;
    private long nowNs;

    public IoContext(
            int number,
            PacketIo socket,
            DeviceTables tables,
            DeviceOptions options,
            EngineHost host,
            RandomGenerator random,
            long maxCwnd,
            QueuePairs queuePairs) {
        lane = 1L << number;
        laneNumber = number;
        this.tables = tables;
        this.options = options;
        this.host = host;
        jitter = new SplittableRandom(random.nextLong());
        this.queuePairs = queuePairs;
        address = socket.address();
        txBatch = new TxBatch(this, socket);
        txScheduler = new TxScheduler(this, txBatch);
        acks = new PendingAcks(this, maxCwnd);
        rxDemux = new RxDemux(this, socket.inbox());
        flows = new FlowTable(this, socket, random);
    }

    /** The clock as of the last poll or send. */
    public long now() {
        return nowNs;
    }

    public void setNow(long newNowNs) {
        nowNs = newNowNs;
    }

    public void setTaps(List<? extends PacketTap> newTaps) {
        taps = newTaps;
    }

    /** Within a quarter of this, so that senders that lost a packet together do not try again together. */
    public long withJitter(double delayNs) {
        return (long) Math.min((double) Nanos.FOREVER, delayNs * jitter.nextDouble(0.75, 1.25));
    }

    /** Runs a task once, with the timers. */
    void after(long delayNs, Runnable task) {
        TimerHeap.Entry timer = new TimerHeap.Entry(dropLog::unexpected) {
            @Override
            public void expire() {
                task.run();
            }
        };
        timers.setNoLaterThan(timer, nowNs + delayNs);
    }

    /** The first lane has the ports that anyone may send to, and QP 1. */
    boolean isFirst() {
        return laneNumber == 0;
    }

    boolean isCapturing() {
        return !taps.isEmpty();
    }

    void capture(ByteBuffer packets, int offset, int length, UdpAddress source, AddressVector path, int idAndFlags) {
        for (PacketTap tap : taps) {
            tap.add(packets, offset, length, source, path, idAndFlags);
        }
    }
}
