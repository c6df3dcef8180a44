package io.jrxe.internal.transport;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import io.jrxe.internal.link.Link;
import io.jrxe.internal.link.PcapWriter;
import io.jrxe.internal.memory.KeyTable;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.internal.work.Waitable;
import io.jrxe.verbs.DeviceOptions;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The transport of one device: packets and time in, packets and completions out. It has no thread and never blocks.
 *
 * <p>Its owner holds one lock around every call here and on the queue pairs. It calls {@link #poll} when something may
 * have arrived or {@link #nextDeadline} has come, {@link #posted} after posting, and {@link #failOverrunQps} before it
 * unlocks. If it lets those calls hold packets back, it must poll or {@link #sendHeld} soon.
 *
 * <p>Whatever is thrown in a queue pair's work fails that queue pair, and does not reach whoever runs the engine.
 */
public final class Engine {
    private static final int DATAGRAMS_PER_POLL = 16;

    /** Timers wait for the socket to empty, since the ACK that they miss may be in it, but not for longer than this. */
    private static final int DATAGRAMS_BEFORE_TIMERS = 64;

    /** Posts behind packets in flight are held until they fill a batch. */
    private static final int MAX_HELD_BYTES = 60 << 10;

    /** They outlast a poll that brings a completion, but not after this long. */
    private static final long MAX_HOLD_NS = MICROSECONDS.toNanos(30);

    public final KeyTable keys;
    public final Counters counters = new Counters();

    final EngineHost host;
    final DeviceOptions options;
    final UdpAddress address;
    final long maxCwnd;
    final TimerHeap timers = new TimerHeap();
    final DropLog dropLog = new DropLog(this);
    final QpTable qps;
    final MulticastGroups groups;
    final TxBatch txBatch;
    final TxScheduler txScheduler;
    final RxDemux rxDemux;

    private final Link link;
    private final Map<UdpAddress, PeerCongestionWindow> peers = new HashMap<>();
    private List<PcapWriter> captures = List.of();
    private long nowNs;
    private int datagramsSinceTimers;
    private int heldPosts;
    private long heldBytes;
    private long heldSinceNs;
    private long receivedBytes;
    private @Nullable Waitable awaited;
    private boolean delivered;
    private boolean overrun;

    public Engine(Link link, DeviceOptions options, RandomGenerator random, EngineHost host) {
        this.link = link;
        this.options = options;
        this.host = host;
        address = link.address();
        maxCwnd = PeerCongestionWindow.maxCwnd(link.features().socketBuffer());
        keys = new KeyTable(random, Limits.KEYS);
        qps = new QpTable(random);
        groups = new MulticastGroups(link);
        txBatch = new TxBatch(this, link);
        txScheduler = new TxScheduler(this, txBatch, maxCwnd);
        rxDemux = new RxDemux(this, link.inbox(), options.icrcCheck());
    }

    public Qp createQp(QpInitAttr initAttr, OptionalInt number, Object owner) {
        Qp qp = new Qp(this, initAttr, qps.freeNumber(number), owner);
        qps.add(qp);
        return qp;
    }

    /**
     * Does a bounded amount of work, and returns whether anything arrived.
     *
     * @param awaited the caller wants to get back as soon as this changes
     * @param mayHold whether held posts, and the ACK of a message that the caller awaited, may wait for its next post
     */
    public boolean poll(long nowNs, @Nullable Waitable awaited, boolean mayHold) {
        this.nowNs = nowNs;
        int version = awaited == null ? 0 : awaited.version();
        boolean wasSending = txScheduler.hasSenders();
        boolean satisfied = false;
        int datagrams = 0;
        this.awaited = awaited;
        delivered = false;
        while (!satisfied && datagrams < DATAGRAMS_PER_POLL) {
            if (!receive()) {
                datagramsSinceTimers = DATAGRAMS_BEFORE_TIMERS;
                break;
            }
            datagrams++;
            satisfied = awaited != null && awaited.version() != version;
            if (txScheduler.acksAreDue() || txScheduler.hasSenders() != wasSending || heldPosts > 0) {
                break;
            }
        }
        datagramsSinceTimers += datagrams;
        boolean runsTimers = datagramsSinceTimers >= DATAGRAMS_BEFORE_TIMERS;
        if (runsTimers) {
            datagramsSinceTimers = 0;
            timers.expire(nowNs);
        }
        // A caller that has got what it wanted is likely to post next.
        boolean holding = mayHold && satisfied && !txScheduler.acksAreDue();
        if (!holding || runsTimers || heldPosts == 0 || nowNs - heldSinceNs >= MAX_HOLD_NS) {
            transmit(holding && delivered);
        }
        return datagrams > 0;
    }

    /** Sends what was just posted, unless it is worth holding for a batch. */
    public void posted(Qp qp, int count, long bytes, boolean mayHold) {
        heldSinceNs = heldPosts == 0 ? nowNs : heldSinceNs;
        heldPosts += count;
        heldBytes += bytes;
        // Half the queue at most, so that one batch can be filled while another is on its way.
        int maxHeldPosts = Math.min(link.maxSegments(), qp.initAttr.sendDepth() / 2);
        if (!mayHold || !qp.expectsAck() || heldPosts >= maxHeldPosts || heldBytes >= MAX_HELD_BYTES) {
            sendHeld();
        }
    }

    /** Sends what is held. */
    public void sendHeld() {
        nowNs = host.nanoTime();
        transmit(false);
    }

    /** Whether a poll would send something now. */
    public boolean hasWork() {
        return txScheduler.hasWork();
    }

    public long nextDeadline() {
        return hasWork() ? nowNs : timers.nextDeadline(nowNs);
    }

    /** As {@link #nextDeadline}, or a little later if that makes a sleep cheaper. */
    public long wakeUpTime() {
        return hasWork() ? nowNs : timers.wakeUpTime(nowNs);
    }

    /** Roughly, the bytes sent and received so far. */
    public long bytesMoved() {
        return receivedBytes + txBatch.stagedBytes();
    }

    /** The clock at the last poll or flush. */
    public long now() {
        return nowNs;
    }

    public void setCaptures(List<PcapWriter> newCaptures) {
        captures = newCaptures;
    }

    /** Logs what was thrown outside any queue pair's work. */
    public void unexpected(Throwable thrown) {
        dropLog.unexpected(thrown);
    }

    /** A completion queue has overrun. Its queue pairs are in mid-step, so they are failed a little later. */
    public void noteOverrun() {
        overrun = true;
    }

    public void failOverrunQps() {
        while (overrun) {
            overrun = false;
            qps.snapshot().forEach(Qp::failIfOverrun);
        }
    }

    /** A message has completed a receive, or has landed in this memory. If the poller awaits that, a reply is likely. */
    void delivered(@Nullable Waitable memory) {
        delivered |= memory == null || memory == awaited;
    }

    long receivedBytes() {
        return receivedBytes;
    }

    PeerCongestionWindow acquirePeer(UdpAddress destination) {
        PeerCongestionWindow peer = peers.computeIfAbsent(destination, unused -> new PeerCongestionWindow(this));
        peer.users++;
        return peer;
    }

    void releasePeer(UdpAddress destination) {
        peers.computeIfPresent(destination, (unused, peer) -> --peer.users == 0 ? null : peer);
    }

    boolean isCapturing() {
        return !captures.isEmpty();
    }

    void capture(ByteBuffer packets, int offset, int length, UdpAddress source, AddressVector path, int idAndFlags) {
        for (PcapWriter capture : captures) {
            capture.add(packets, offset, length, source, path, idAndFlags);
        }
    }

    private void transmit(boolean holdAcks) {
        heldPosts = 0;
        heldBytes = 0;
        try {
            txScheduler.transmit(holdAcks);
        } catch (RuntimeException | Error e) {
            dropLog.unexpected(e);
        }
    }

    private boolean receive() {
        try {
            if (!link.receive()) {
                return false;
            }
            receivedBytes += link.inbox().length();
            rxDemux.dispatch();
            return true;
        } catch (IOException e) {
            // Some hosts report here that an earlier packet was turned away.
            dropLog.refused(address, 1, String.valueOf(e.getMessage()));
        } catch (RuntimeException | Error e) {
            dropLog.unexpected(e);
        }
        return false;
    }
}
