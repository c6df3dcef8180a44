package io.jrxe.uverbs.verbs;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.uverbs.abi.Answer;
import io.jrxe.uverbs.abi.Errno;
import io.jrxe.uverbs.abi.Layout;
import io.jrxe.uverbs.file.Call;
import io.jrxe.uverbs.file.Descriptor;
import io.jrxe.uverbs.file.OpenFile;
import io.jrxe.verbs.AsyncEvent;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;

/**
 * A completion channel, or a context's asynchronous events: a pipe that the program reads with no call to us. Thread safe.
 *
 * <p>A destroy answers with the number of events that were read, and the library waits for as many acknowledgements.
 * So those that are unread are taken out of the pipe again.
 */
final class EventPipe implements OpenFile {
    /** A write of so much is all or nothing. */
    private static final int PIPE_BUF = 4096;
    /** Past this, events are dropped: the program is not reading any. */
    private static final int MAX_WAITING = 1 << 18;

    private static final long RETRY_MS = 5;
    private static final Map<AsyncEvent.Type, Integer> TYPES = Map.ofEntries(
            Map.entry(AsyncEvent.Type.CQ_ERROR, 0),
            Map.entry(AsyncEvent.Type.QP_FATAL, 1),
            Map.entry(AsyncEvent.Type.QP_REQUEST_ERROR, 2),
            Map.entry(AsyncEvent.Type.QP_ACCESS_ERROR, 3),
            Map.entry(AsyncEvent.Type.COMMUNICATION_ESTABLISHED, 4),
            Map.entry(AsyncEvent.Type.SQ_DRAINED, 5),
            Map.entry(AsyncEvent.Type.PORT_ACTIVE, 9),
            Map.entry(AsyncEvent.Type.PORT_ERROR, 10),
            Map.entry(AsyncEvent.Type.SRQ_LIMIT_REACHED, 15),
            Map.entry(AsyncEvent.Type.LAST_WQE_REACHED, 16),
            Map.entry(AsyncEvent.Type.GID_CHANGE, 18));

    private final Descriptor pipe;
    private final ScheduledExecutorService timers;
    /** For room in the pipe. */
    private final Deque<Event> waiting = new ArrayDeque<>();

    private @Nullable VerbsContext owner;
    private Layout record = Layout.COMPLETION_EVENT;
    private boolean retrying;

    /** An object as its events name it. Its pipe guards it. */
    static final class Source {
        private final long cookie;
        private int events;
        private boolean withdrawn;

        Source(long cookie) {
            this.cookie = cookie;
        }

        /** After {@link #withdraw}, how many of its events the program has read. */
        int count() {
            return events;
        }
    }

    /** A completion event is the first half of an asynchronous one. */
    private record Event(long cookie, int type) {}

    EventPipe(Descriptor pipe, ScheduledExecutorService timers) {
        this.pipe = pipe;
        this.timers = timers;
    }

    synchronized EventPipe use(VerbsContext context, Layout layout) {
        Errno.EINVAL.unless(owner == null, "the descriptor is in use");
        owner = context;
        record = layout;
        return this;
    }

    synchronized boolean isChannelOf(VerbsContext context) {
        return context.equals(owner) && record.equals(Layout.COMPLETION_EVENT);
    }

    void post(Source source, AsyncEvent.Type type) {
        add(source, requireNonNull(TYPES.get(type)));
    }

    void postCompletion(Source source) {
        add(source, 0);
    }

    /** Takes back its unread events, and refuses later ones. */
    synchronized void withdraw(Source source) {
        source.withdrawn = true;
        if (source.events > 0 && pipe.reader.isOpen()) {
            takeBack();
            int before = waiting.size();
            waiting.removeIf(event -> event.cookie == source.cookie);
            source.events -= before - waiting.size();
            flush();
        }
    }

    @Override
    public Answer execute(Call call) {
        throw Errno.EINVAL.because("events are only read");
    }

    @Override
    public synchronized void release() {
        pipe.close();
        waiting.clear();
        owner = null;
    }

    private synchronized void add(Source source, int type) {
        if (!source.withdrawn && pipe.writer.isOpen() && waiting.size() < MAX_WAITING) {
            source.events++;
            waiting.add(new Event(source.cookie, type));
            if (!retrying) {
                flush();
            }
        }
    }

    private void takeBack() {
        List<Event> unread = new ArrayList<>();
        ByteBuffer bytes = ByteBuffer.allocate(PIPE_BUF).order(ByteOrder.nativeOrder());
        try {
            while (unread.size() < MAX_WAITING && pipe.reader.read(bytes.clear()) > 0) {
                for (int at = 0; at + record.size <= bytes.position(); at += record.size) {
                    unread.add(
                            new Event(bytes.getLong(at), record.size > Long.BYTES ? bytes.getInt(at + Long.BYTES) : 0));
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Collections.reverse(unread);
        unread.forEach(waiting::addFirst);
    }

    private void flush() {
        while (!waiting.isEmpty() && writeSome()) {}
        if (!waiting.isEmpty() && !retrying) {
            retrying = true;
            var unused = timers.schedule(this::retry, RETRY_MS, MILLISECONDS);
        }
    }

    private synchronized void retry() {
        retrying = false;
        flush();
    }

    private boolean writeSome() {
        int count = Math.min(waiting.size(), PIPE_BUF / record.size);
        ByteBuffer bytes = ByteBuffer.allocate(count * record.size).order(ByteOrder.nativeOrder());
        for (Iterator<Event> events = waiting.iterator(); bytes.hasRemaining(); ) {
            Event event = events.next();
            bytes.putLong(event.cookie);
            if (record.size > Long.BYTES) {
                bytes.putInt(event.type).putInt(0);
            }
        }
        try {
            int written = pipe.writer.write(bytes.flip()) / record.size;
            for (int i = 0; i < written; i++) {
                waiting.remove();
            }
            return written > 0;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
