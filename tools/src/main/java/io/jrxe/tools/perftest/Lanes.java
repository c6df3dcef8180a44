package io.jrxe.tools.perftest;

import io.jrxe.tools.common.Peer;
import io.jrxe.tools.common.Poller;
import io.jrxe.tools.common.QpAddress;
import io.jrxe.tools.common.Watch;
import io.jrxe.tools.common.Wiring;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.CompletionQueue;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.ReceiveRequest;
import io.jrxe.verbs.SendRequest;
import io.jrxe.verbs.SharedReceiveQueue;
import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The verbs objects of a test. All queue pairs share one completion queue and the two buffers. */
final class Lanes {
    /** A latency test answers without waiting for the ACK of its last message, which may follow the reply. */
    static final int LATENCY_SLACK = 15;

    private static final Duration NAP = Duration.ofMillis(2);

    final Watch watch;
    final Poller poller;

    /** What requests send from, and fetch into. */
    final MemoryRegion source;

    /** What the peer's requests reach. */
    final MemoryRegion target;

    private final Plan plan;
    private final Wiring wiring;
    private final ProtectionDomain domain;
    private final @Nullable SharedReceiveQueue sharedQueue;
    private final CompletionQueue empty;
    private final Completion never = new Completion();
    private final Lane[] lanes;
    private int count;

    Lanes(Plan plan, Device device, Peer peer, Exchange.Terms terms, int largestSize) {
        this.plan = plan;
        wiring = new Wiring(terms.mtu(), plan.ackTimeout(), plan.retryCount, plan.trafficClass);
        lanes = new Lane[plan.queuePairs];
        domain = device.createProtectionDomain();
        source = domain.allocate(Math.max(Long.BYTES, largestSize), Access.LOCAL_WRITE);
        target = domain.allocate(
                Math.max(terms.cycleBuffer(), largestSize + Wiring.GRH_BYTES), Access.LOCAL_WRITE, plan.verb.access);
        sharedQueue = plan.sharedQueue ? domain.createSharedReceiveQueue(plan.receiveDepth(), 1) : null;
        int signalled = plan.latency ? sendDepth() : sendDepth() / plan.moderation() + 1;
        int receives = receiveDepth() * (plan.sharedQueue ? 1 : lanes.length);
        empty = device.createCompletionQueue(1);
        watch = new Watch(device, peer);
        poller = new Poller(device, signalled * lanes.length + receives, plan.events, watch);
    }

    Mtu mtu() {
        return wiring.mtu();
    }

    int count() {
        return count;
    }

    Lane get(int index) {
        return lanes[index];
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
        QueuePair.Builder builder = domain.queuePair(plan.type)
                .completionQueue(poller.queue())
                .sendDepth(sendDepth())
                .maxInline(plan.inline);
        return sharedQueue == null ? builder.receiveDepth(receiveDepth()) : builder.sharedReceiveQueue(sharedQueue);
    }

    void createQueuePairs() {
        while (count < lanes.length) {
            QueuePair qp = builder().create();
            Wiring.initialize(qp, plan.verb.access);
            add(qp);
        }
    }

    /** Takes a queue pair on, and fills its receive queue, which from then on is kept full. */
    Lane add(QueuePair qp) {
        QpAddress address = Wiring.addressOf(qp);
        SendRequest[] list = new SendRequest[plan.postList];
        Arrays.setAll(list, i -> new SendRequest());
        ReceiveRequest receive = new ReceiveRequest().id(~count).local(target);
        Lane lane =
                new Lane(count, qp, new Keys(address, plan.readSlots(), target.key(), target.iova()), list, receive);
        if (plan.receives() && (sharedQueue == null || count == 0)) {
            for (int i = 0; i < receiveDepth(); i++) {
                postReceive(lane);
            }
        }
        lanes[count++] = lane;
        return lane;
    }

    /** Receives have negative ids: the complement of their lane's index. */
    void repost(long receiveId) {
        postReceive(lanes[(int) ~receiveId]);
    }

    void connect(Lane lane) {
        QpAddress remote = lane.remote.qp();
        int reads = Math.max(1, Math.min(plan.readSlots(), lane.remote.readSlots()));
        wiring.connect(lane.qp, lane.local.qp(), remote, plan.readSlots(), reads);
        if (plan.type == QpType.UD) {
            address(lane, wiring.pathTo(remote), remote.qpNumber(), Wiring.Q_KEY);
        }
    }

    void address(Lane lane, AddressHandle path, int qpNumber, int qKey) {
        for (SendRequest request : lane.list) {
            request.to(path, qpNumber, qKey);
        }
    }

    /** Sets every request up for messages of this size. */
    void prepare(int size) {
        for (Lane lane : lanes) {
            lane.posted = 0;
            lane.completed = 0;
            for (SendRequest request : lane.list) {
                aim(request, lane.remote).local(source, 0, size).inline(!plan.verb.fetches() && size <= plan.inline);
            }
        }
    }

    private SendRequest aim(SendRequest request, Keys remote) {
        return switch (plan.verb) {
            case SEND -> request.send();
            case WRITE -> request.write(remote.address(), remote.key());
            case READ -> request.read(remote.address(), remote.key());
            case ATOMIC ->
                plan.atomic == Plan.Atomic.FETCH_AND_ADD
                        ? request.fetchAndAdd(remote.address(), remote.key(), 1)
                        : request.compareAndSwap(remote.address(), remote.key(), 0, 0);
        };
    }

    private void postReceive(Lane lane) {
        if (sharedQueue == null) {
            lane.qp.post(lane.receive);
        } else {
            sharedQueue.post(lane.receive);
        }
    }

    private int sendDepth() {
        return !plan.sends() ? 1 : plan.sendDepth() + (plan.latency ? LATENCY_SLACK : 0);
    }

    private int receiveDepth() {
        return plan.receives() ? plan.receiveDepth() : 1;
    }
}
