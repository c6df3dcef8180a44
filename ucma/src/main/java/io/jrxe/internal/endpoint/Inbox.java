package io.jrxe.internal.endpoint;

import static java.util.Objects.requireNonNull;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.queue.Cqe;
import io.jrxe.internal.queue.MessageSink;
import io.jrxe.internal.queue.Ring;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The messages that have arrived and the calls that wait for one. An unread message stays in its store, which is what
 * holds a sender back. Guarded by the lane lock.
 */
final class Inbox {
    private final Outcomes outcomes;
    private final MessageStore live;
    private final MessageFactory<?> messages;
    private final Ring<Cqe> unread = new Ring<>(Cqe::new);
    private final CallList takers = new CallList();

    /** Has the unread messages once it has stopped. */
    private final PagedMessages paged;

    private @Nullable RdmaException stopped;

    /** Without buffers, it takes memory as messages arrive. */
    Inbox(
            DataPath path,
            EndpointDevice device,
            InetAddress peer,
            @Nullable ReceiveBuffers buffers,
            MessageFactory<?> messages) {
        this.messages = messages;
        outcomes = path.outcomes;
        paged = new PagedMessages(device.context.pages(path.lane));
        live = buffers == null ? new Reassembly(device, path.qp, peer, takers, paged) : buffers;
    }

    @Nullable
    MessageSink sink() {
        return live instanceof MessageSink sink ? sink : null;
    }

    void submit(Call taker) {
        if (!unread.isEmpty()) {
            give(taker);
        } else if (stopped != null) {
            outcomes.fail(taker, stopped);
        } else if (takers.size() < RequestQueue.MAX_WAITING) {
            taker.keepBounds();
            takers.add(taker);
            live.onTaker();
        } else {
            outcomes.fail(
                    taker,
                    new RdmaException(
                            Reason.LIMIT,
                            RequestQueue.MAX_WAITING
                                    + " calls wait for a message on this endpoint, which is the limit"));
        }
    }

    void onCompletion(Cqe entry) {
        if (entry.status != CompletionStatus.SUCCESS || stopped != null) {
            live.drop(entry);
            return;
        }
        unread.add().set(entry);
        while (takers.size() > 0 && !unread.isEmpty()) {
            Call taker = requireNonNull(takers.peek());
            if (live.isIn(taker)) {
                Object message = messages.create(entry, MessageFactory.NO_DATA);
                takers.remove(taker);
                finish(taker, message);
            } else {
                takers.remove(taker);
                give(taker);
            }
        }
        if (!unread.isEmpty()) {
            live.onUnread();
        }
    }

    /** A call that waits is about to give up. If this throws, a message is lost. */
    void onLeaving(Call taker) throws Fault {
        if (taker.list == takers) {
            live.onLeaving(taker);
        }
    }

    void stop(RdmaException cause) {
        stopped = cause;
        outcomes.failAll(takers, cause);
        live.stop(unread, paged);
    }

    /** If the taker fails, the message stays for the next. */
    @DontInline
    private void give(Call taker) {
        Cqe entry = unread.first();
        Object message;
        try {
            message = messages.create(entry, taker.buffer == null ? store().copy(entry) : copy(entry, taker.buffer));
        } catch (RuntimeException e) {
            outcomes.fail(taker, e);
            return;
        } catch (Fault | OutOfMemoryError e) {
            outcomes.fail(
                    taker,
                    new RdmaException(
                            e instanceof Fault ? Reason.WORK_FAILED : Reason.LIMIT,
                            "The message stays unread: " + e.getMessage()));
            return;
        }
        finish(taker, message);
    }

    private void finish(Call taker, Object message) {
        outcomes.succeed(taker, message);
        store().release(unread.remove());
    }

    private MessageStore store() {
        return stopped == null ? live : paged;
    }

    private byte[] copy(Cqe entry, ByteBuffer into) throws Fault {
        int length = MessageStore.lengthOf(entry);
        if (length > into.remaining()) {
            throw new IllegalArgumentException(
                    "The next message has " + length + " bytes, but the buffer has room for " + into.remaining());
        }
        if (length > 0) {
            store().copy(entry, into);
        }
        return MessageFactory.NO_DATA;
    }
}
