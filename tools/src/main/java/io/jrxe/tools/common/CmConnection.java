package io.jrxe.tools.common;

import io.jrxe.cma.CmId;
import io.jrxe.cma.PortSpace;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.CompletionQueue;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.ReceiveRequest;
import io.jrxe.verbs.SendRequest;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * An rdma_cm id with a queue pair, driven by blocking calls from one thread. Its receive queue is kept full. All
 * messages leave from one buffer and arrive in another, which suits ends that take turns.
 */
public final class CmConnection implements Peer, AutoCloseable {
    private final Cm cm;
    private final CmId id;
    private final int depth;
    private final ProtectionDomain domain;
    private final CompletionQueue sends;
    private final CompletionQueue receives;
    private final QueuePair qp;
    private final MemoryRegion sendRegion;
    private final ByteBuffer outgoing;
    private final ByteBuffer incoming;
    private final ReceiveRequest receive = new ReceiveRequest();
    private final SendRequest message = new SendRequest().send();
    private final Completion sent = new Completion();
    private final Completion received = new Completion();
    private int unfinished;
    private boolean holdsMessage;

    /** Makes room for so many messages of this size, each way. */
    public CmConnection(Cm cm, CmId id, int depth, int size) {
        this.cm = cm;
        this.id = id;
        this.depth = depth;
        boolean datagrams = id.portSpace() == PortSpace.UDP;
        if (datagrams) {
            ManualQpSetup.requireFits("-S", size, id.device().queryPort().activeMtu());
        }
        domain = id.device().createProtectionDomain();
        sends = id.device().createCompletionQueue(depth);
        receives = id.device().createCompletionQueue(depth);
        qp = id.createQueuePair(domain.queuePair(datagrams ? QpType.UD : QpType.RC)
                .sendCompletionQueue(sends)
                .receiveCompletionQueue(receives)
                .sendDepth(depth)
                .receiveDepth(depth));
        sendRegion = domain.allocate(Math.max(1, size));
        outgoing = sendRegion.buffer();
        MemoryRegion inbox =
                domain.allocate(Math.max(1L, size) + (datagrams ? ManualQpSetup.GRH_BYTES : 0), Access.LOCAL_WRITE);
        incoming = inbox.buffer();
        receive.local(inbox);
        for (int i = 0; i < depth; i++) {
            qp.post(receive);
        }
    }

    public CmId id() {
        return id;
    }

    public ProtectionDomain domain() {
        return domain;
    }

    public int qpNumber() {
        return qp.number();
    }

    public ByteBuffer outgoing() {
        return outgoing;
    }

    public ByteBuffer incoming() {
        return incoming;
    }

    /** The request that {@link #send} posts, for a datagram's destination and immediate. */
    public SendRequest message() {
        return message;
    }

    @Override
    public String name() {
        return Addresses.text(id.remoteAddress());
    }

    @Override
    public boolean hasLeft() {
        return cm.hasEnded(id);
    }

    /** Sends the start of {@link #outgoing}. */
    public void send(int length) throws InterruptedException {
        post(message.local(sendRegion, 0, length));
    }

    /** Waits for all that was posted. False if the peer disconnected first, which it may once it has had everything. */
    public boolean flush() throws InterruptedException {
        return finishAllBut(0);
    }

    /** Posts a request and waits for it. */
    public void perform(SendRequest request) throws InterruptedException {
        post(request);
        if (!flush()) {
            throw Timeouts.departure(this);
        }
    }

    public boolean hasMessage() {
        holdsMessage = holdsMessage || receives.poll(received);
        return holdsMessage;
    }

    /** Waits for a message that may never come: for a first one, from nobody in particular. */
    public void awaitMessage() throws InterruptedException {
        while (!holdsMessage) {
            holdsMessage = receives.await(received, Timeouts.SILENCE);
        }
    }

    /** The next message's completion, which is valid until the one after. */
    public Completion receive() throws InterruptedException {
        Completion completion = receiveUnlessEnded();
        if (completion == null) {
            throw Timeouts.departure(this);
        }
        return completion;
    }

    public @Nullable Completion receiveUnlessEnded() throws InterruptedException {
        boolean came = holdsMessage ? succeeded(received) : await(receives, received);
        holdsMessage = false;
        if (!came) {
            return null;
        }
        qp.post(receive);
        return received;
    }

    @Override
    public void close() {
        id.close();
        domain.close();
        sends.close();
        receives.close();
    }

    /** Posts a signalled request, as soon as there is room. */
    private void post(SendRequest request) throws InterruptedException {
        if (!finishAllBut(depth - 1)) {
            throw Timeouts.departure(this);
        }
        qp.post(request);
        unfinished++;
    }

    private boolean finishAllBut(int left) throws InterruptedException {
        for (; unfinished > left; unfinished--) {
            if (!await(sends, sent)) {
                return false;
            }
        }
        return true;
    }

    private boolean await(CompletionQueue queue, Completion into) throws InterruptedException {
        Timeouts.checkInterrupt();
        long startNs = System.nanoTime();
        while (!queue.await(into, Timeouts.GLANCE)) {
            if (hasLeft()) {
                return queue.poll(into) && into.isSuccess();
            }
            if (Duration.ofNanos(System.nanoTime() - startNs).compareTo(Timeouts.SILENCE) > 0) {
                throw Timeouts.silence(this, Timeouts.SILENCE);
            }
        }
        return succeeded(into);
    }

    /** A failure is only news while the connection stands. */
    private boolean succeeded(Completion completion) {
        if (!completion.isSuccess() && !hasLeft()) {
            completion.check();
        }
        return completion.isSuccess();
    }
}
