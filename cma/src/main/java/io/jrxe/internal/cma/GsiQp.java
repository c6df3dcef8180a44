package io.jrxe.internal.cma;

import io.jrxe.internal.Internals;
import io.jrxe.internal.lane.Handoff;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.mad.Mad;
import io.jrxe.internal.runtime.Failures;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.CompletionQueue;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.QpAttributes;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.ReceiveRequest;
import io.jrxe.verbs.SendRequest;
import java.nio.ByteBuffer;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;

/** A device's general services (GSI) QP, number 1, which carries MADs. It uses the ordinary verbs. */
public final class GsiQp {
    private static final Failures FAILURES = new Failures("A connection message was lost");

    private static final int RECEIVES = 1024;
    private static final int SENDS = 256;
    private static final int BATCH = 32;
    private static final int GRH_BYTES = 40;
    private static final int SLOT_BYTES = GRH_BYTES + Mad.BYTES;

    private final Device device;
    private final Lane lane;
    private final Handoff drain;
    private final BiConsumer<AddressVector, ByteBuffer> receiver;
    private final ProtectionDomain domain;
    private final CompletionQueue completions;
    private final CompletionQueue failedSends;
    private final QueuePair queuePair;
    /** The region gives it up when the device closes, which may be in the middle of a batch. */
    private final ByteBuffer memory = ByteBuffer.allocate(RECEIVES * SLOT_BYTES);

    private final MemoryRegion slots;
    private final AtomicBoolean drainDue = new AtomicBoolean();
    private volatile boolean closed;
    private long sends;

    // Used on the executor's one thread.
    private final Completion[] batch = Completion.array(BATCH);
    private final ReceiveRequest receive = new ReceiveRequest();

    public GsiQp(Device device, Executor executor, BiConsumer<AddressVector, ByteBuffer> receiver) {
        this.device = device;
        lane = Internals.DEVICE.of(device).lanes.first;
        drain = new Handoff(lane, executor, this::drain);
        this.receiver = receiver;
        domain = device.createProtectionDomain();
        completions = device.createCompletionQueue(RECEIVES, Runnable::run, queue -> drainSoon());
        failedSends = device.createCompletionQueue(2 * SENDS);
        try {
            queuePair = domain.queuePair(QpType.UD)
                    .number(Mad.QP_NUMBER)
                    .sendCompletionQueue(failedSends)
                    .receiveCompletionQueue(completions)
                    .sendDepth(SENDS)
                    .receiveDepth(RECEIVES)
                    .maxInline(Mad.BYTES)
                    .create();
            slots = domain.register(memory, Access.LOCAL_WRITE);
            bringUp();
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    static AddressHandle handleOf(AddressVector route) {
        return Internals.ON_FLOW
                .of(AddressHandle.of(route.destination().socketAddress()))
                .apply(route.flow());
    }

    /** Schedules one drain of the CQ, however often it is called meanwhile. The first call starts reception. */
    void drainSoon() {
        lane.enter();
        try {
            if (drainDue.compareAndSet(false, true)) {
                drain.submit();
            }
        } finally {
            lane.exit();
        }
    }

    /** Returns false if the device did not take the datagram. One thread at a time. */
    public boolean send(AddressVector route, ByteBuffer datagram) {
        try {
            if (++sends % SENDS == 0) {
                discardFailures();
            }
            queuePair.post(new SendRequest()
                    .send()
                    .signalled(false)
                    .inline(datagram)
                    .to(handleOf(route), Mad.QP_NUMBER, Mad.Q_KEY));
            // This ends the callers' lease, so that the answer does not wait for a thread that has stopped polling.
            completions.arm();
            return true;
        } catch (RdmaException | IllegalArgumentException | IllegalStateException e) {
            return false;
        }
    }

    void close() {
        closed = true;
        completions.close();
        failedSends.close();
        domain.close();
    }

    /** Each datagram that the host refuses, for want of a route say, leaves a completion. They must not overrun. */
    private void discardFailures() {
        Completion failure = new Completion();
        while (failedSends.poll(failure)) {}
    }

    private void bringUp() {
        queuePair.modify(QpState.INIT, new QpAttributes().qKey(Mad.Q_KEY));
        for (int slot = 0; slot < RECEIVES; slot++) {
            postReceive(slot);
        }
        queuePair.modify(QpState.RTR);
        queuePair.modify(QpState.RTS, new QpAttributes().sendPsn(0));
    }

    private void postReceive(long slot) {
        queuePair.post(receive.id(slot).local(slots, slot * SLOT_BYTES, SLOT_BYTES));
    }

    /** Handles one batch and then yields, so that a flood on one device does not starve the others. */
    private void drain() {
        drainDue.set(false);
        boolean isIdle = false;
        try {
            int count = completions.poll(batch);
            if (count == 0) {
                completions.arm();
                count = completions.poll(batch);
            }
            isIdle = count == 0;
            for (int i = 0; i < count; i++) {
                handle(batch[i]);
            }
        } catch (IllegalStateException | RdmaException e) {
            isIdle = true; // the queue is closed or has overrun
            if (!closed && !device.isClosed()) {
                throw e;
            }
        } finally {
            if (!isIdle) {
                drainSoon();
            }
        }
    }

    private void handle(Completion completion) {
        if (completion.status() == CompletionStatus.FLUSHED) {
            return; // Posting it again would only flush it again.
        }
        try {
            if (completion.isSuccess()) {
                int offset = (int) completion.id() * SLOT_BYTES + GRH_BYTES;
                ByteBuffer datagram = memory.slice(offset, (int) completion.length() - GRH_BYTES);
                receiver.accept(Internals.PATH.of(completion.replyAddress()), datagram);
            }
        } catch (RuntimeException | Error e) {
            FAILURES.log(e); // its sender tries again
        } finally {
            postReceive(completion.id());
        }
    }
}
