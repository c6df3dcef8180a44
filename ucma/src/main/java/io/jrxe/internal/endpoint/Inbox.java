package io.jrxe.internal.endpoint;

import static io.jrxe.internal.runtime.Logging.LOG;
import static java.util.Objects.requireNonNull;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.memory.BufferChain;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.queue.Cqe;
import io.jrxe.internal.queue.Ring;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import io.jrxe.verbs.WorkOpcode;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The messages that have arrived and the calls that wait for one. An unread message stays in its receive buffer, which
 * is what holds a sender back. Guarded by the lane lock.
 */
final class Inbox {
    private final Outcomes outcomes;
    private final ReceiveBuffers buffers;
    private final MessageFactory<?> messages;
    private final Ring<Cqe> unread = new Ring<>(Cqe::new);
    private final CallList takers = new CallList();

    /** Once stopped, the bytes of each unread message. */
    private final Queue<byte[]> saved = new ArrayDeque<>(0);

    private @Nullable RdmaException stopped;

    Inbox(Outcomes outcomes, ReceiveBuffers buffers, MessageFactory<?> messages) {
        this.outcomes = outcomes;
        this.buffers = buffers;
        this.messages = messages;
    }

    void submit(Call taker) {
        if (!unread.isEmpty()) {
            give(taker);
        } else if (stopped != null) {
            outcomes.fail(taker, stopped);
        } else if (takers.size() < RequestQueue.MAX_WAITING) {
            taker.keepBounds();
            takers.add(taker);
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
            buffers.release((int) entry.id);
            return;
        }
        unread.add().set(entry);
        while (takers.size() > 0 && !unread.isEmpty()) {
            give(requireNonNull(takers.poll()));
        }
    }

    /** Unread messages move out of their buffers, which may be shared or about to go. */
    void stop(RdmaException cause) {
        stopped = cause;
        outcomes.failAll(takers, cause);
        try {
            for (long index = unread.head(); index < unread.tail(); index++) {
                saved.add(buffers.copy((int) unread.get(index).id, lengthOf(unread.get(index))));
            }
        } catch (OutOfMemoryError e) {
            LOG.log(Level.ERROR, "There is no memory for the unread messages of a closed endpoint", e);
        }
        for (long index = unread.head(); index < unread.tail(); index++) {
            buffers.release((int) unread.get(index).id);
        }
        unread.truncate(unread.head() + saved.size());
    }

    /** If the taker fails, the message stays for the next. */
    @DontInline
    private void give(Call taker) {
        Cqe entry = unread.first();
        Object message;
        try {
            message = messages.create(entry, taker.buffer == null ? bytesOf(entry) : copy(entry, taker.buffer));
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
        unread.remove();
        if (stopped == null) {
            buffers.release((int) entry.id);
        } else {
            saved.remove();
        }
        outcomes.succeed(taker, message);
    }

    private byte[] bytesOf(Cqe entry) {
        return stopped == null ? buffers.copy((int) entry.id, lengthOf(entry)) : saved.element();
    }

    private byte[] copy(Cqe entry, ByteBuffer into) throws Fault {
        int length = lengthOf(entry);
        if (length > into.remaining()) {
            throw new IllegalArgumentException(
                    "The next message has " + length + " bytes, but the buffer has room for " + into.remaining());
        }
        if (length > 0 && stopped == null) {
            buffers.copy((int) entry.id, length, into);
        } else if (length > 0) {
            BufferChain.writeUnregistered(ByteBuffer.wrap(saved.element()), 0, into, length);
        }
        return MessageFactory.NO_DATA;
    }

    private static int lengthOf(Cqe entry) {
        return entry.opcode == WorkOpcode.RECEIVE ? (int) entry.length : 0;
    }
}
