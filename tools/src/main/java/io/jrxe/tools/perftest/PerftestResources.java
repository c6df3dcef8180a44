package io.jrxe.tools.perftest;

import io.jrxe.tools.common.ManualQpSetup;
import io.jrxe.tools.common.Peer;
import io.jrxe.tools.common.Poller;
import io.jrxe.tools.common.QpAddress;
import io.jrxe.tools.common.StallWatchdog;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.CompletionQueue;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.SendRequest;
import io.jrxe.verbs.SharedReceiveQueue;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The verbs objects of a test. All queue pairs share one completion queue and, unless told otherwise, two buffers. */
final class PerftestResources {
    /** A latency test answers without waiting for the ACK of its last message, which may follow the reply. */
    static final int LATENCY_SLACK = 15;

    private static final Duration NAP = Duration.ofMillis(2);

    final StallWatchdog watchdog;
    final Poller poller;

    private final PerftestOptions options;
    private final ManualQpSetup qpSetup;
    private final ProtectionDomain domain;
    private final @Nullable SharedReceiveQueue sharedQueue;
    private final CompletionQueue empty;
    private final Completion never = new Completion();
    private final PerftestQp[] testQps;
    private final int sourceBytes;
    private final int targetBytes;
    private int count;

    PerftestResources(PerftestOptions options, Device device, Peer peer, Exchange.Terms terms, int largestSize) {
        this.options = options;
        qpSetup = new ManualQpSetup(
                terms.mtu(), options.ackTimeout(), options.retryCount, options.trafficClass, options.hopLimit);
        testQps = new PerftestQp[options.queuePairs];
        domain = device.createProtectionDomain();
        sourceBytes = Math.max(Long.BYTES, largestSize);
        targetBytes = Math.max(terms.cycleBuffer(), largestSize + ManualQpSetup.GRH_BYTES);
        sharedQueue = options.sharedQueue ? domain.createSharedReceiveQueue(options.receiveDepth(), 1) : null;
        int signalled = options.latency ? sendDepth() : sendDepth() / options.moderation() + 1;
        int receives = receiveDepth() * (options.sharedQueue ? 1 : testQps.length);
        empty = device.createCompletionQueue(1);
        watchdog = new StallWatchdog(device, peer);
        poller = new Poller(device, signalled * testQps.length + receives, options.events, watchdog);
    }

    Mtu mtu() {
        return qpSetup.mtu();
    }

    int count() {
        return count;
    }

    PerftestQp get(int index) {
        return testQps[index];
    }

    /** Lets the device work, and send what it holds, without taking a completion. */
    void drive() {
        empty.poll(never);
    }

    /** As {@link #drive}, for a moment, and asleep while there is nothing to do. */
    void doze() throws InterruptedException {
        empty.await(never, NAP);
    }

    QueuePair.Builder builder() {
        QueuePair.Builder builder = domain.queuePair(options.type)
                .completionQueue(poller.queue())
                .sendDepth(sendDepth())
                .maxInline(options.inline);
        return sharedQueue == null ? builder.receiveDepth(receiveDepth()) : builder.sharedReceiveQueue(sharedQueue);
    }

    void createQueuePairs() {
        while (count < testQps.length) {
            QueuePair qp = builder().create();
            ManualQpSetup.initialize(qp, options.verb.access);
            add(qp);
        }
    }

    /** Takes a queue pair on, and fills its receive queue, which from then on is kept full. */
    PerftestQp add(QueuePair qp) {
        boolean shares = count > 0 && !options.regionsPerQp;
        PerftestQp testQp = new PerftestQp(
                count,
                qp,
                shares ? testQps[0].source : domain.allocate(sourceBytes, Access.LOCAL_WRITE),
                shares ? testQps[0].target : domain.allocate(targetBytes, Access.LOCAL_WRITE, options.verb.access),
                options);
        if (options.receives() && (sharedQueue == null || count == 0)) {
            for (int left = receiveDepth(); left > 0; left -= options.receiveList) {
                postReceives(testQp, Math.min(left, options.receiveList));
            }
        }
        testQps[count++] = testQp;
        return testQp;
    }

    /** Replaces the receives that were used, a list at a time. */
    void repost(long receiveId) {
        PerftestQp testQp = testQps[(int) ~receiveId];
        if (++testQp.usedReceives == testQp.receives.length) {
            testQp.usedReceives = 0;
            postReceives(testQp, testQp.receives.length);
        }
    }

    void connect(PerftestQp testQp) {
        QpAddress remote = testQp.remote.qp();
        int reads = Math.max(1, Math.min(options.readSlots(), testQp.remote.readSlots()));
        qpSetup.connect(testQp.qp, testQp.local.qp(), remote, options.readSlots(), reads);
        if (options.type == QpType.UD) {
            address(testQp, qpSetup.pathTo(remote), remote.qpNumber(), ManualQpSetup.Q_KEY);
        }
    }

    void address(PerftestQp testQp, AddressHandle path, int qpNumber, int qKey) {
        for (SendRequest request : testQp.list) {
            request.to(path, qpNumber, qKey);
        }
    }

    /** Sets every request up for messages of this size. */
    void prepare(int size) {
        for (PerftestQp testQp : testQps) {
            testQp.posted = 0;
            testQp.completed = 0;
            for (SendRequest request : testQp.list) {
                aim(request, testQp.remote)
                        .local(testQp.source, 0, size)
                        .inline(!options.verb.fetches() && size <= options.inline);
                if (options.immediate) {
                    request.immediate(0);
                }
            }
        }
    }

    private SendRequest aim(SendRequest request, PerftestDest remote) {
        return switch (options.verb) {
            case SEND -> request.send();
            case WRITE -> request.write(remote.address(), remote.key());
            case READ -> request.read(remote.address(), remote.key());
            case ATOMIC ->
                options.atomic == PerftestOptions.Atomic.FETCH_AND_ADD
                        ? request.fetchAndAdd(remote.address(), remote.key(), 1)
                        : request.compareAndSwap(remote.address(), remote.key(), 0, 0);
        };
    }

    void postReceives(PerftestQp testQp, int number) {
        if (sharedQueue == null) {
            testQp.qp.post(testQp.receives, number);
        } else {
            sharedQueue.post(testQp.receives, number);
        }
    }

    private int sendDepth() {
        return !options.sends() ? 1 : options.sendDepth() + (options.latency ? LATENCY_SLACK : 0);
    }

    private int receiveDepth() {
        return options.receives() ? options.receiveDepth() : 1;
    }
}
