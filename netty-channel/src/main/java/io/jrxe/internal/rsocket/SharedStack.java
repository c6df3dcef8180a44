package io.jrxe.internal.rsocket;

import io.jrxe.cma.ConnectionManager;
import io.jrxe.internal.Internals;
import io.jrxe.internal.runtime.SystemScheduler;
import io.jrxe.verbs.Rxe;
import io.netty.util.concurrent.EventExecutor;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The stack of the channels that were given none. It starts with the first bind or connect, and closes after the last
 * connection and the last event loop that has had one. So its threads and counters outlast a time without connections.
 * Start and close happen on one thread, so a new stack never meets the UDP ports of the old one.
 */
public final class SharedStack implements RsocketStack {
    /** It is static because {@code Bootstrap.channel(Class)} has no way to pass a stack. */
    public static final SharedStack INSTANCE = new SharedStack();

    private final Executor setup = new SystemScheduler().newPool("channel", 1);
    private final AtomicInteger users = new AtomicInteger();
    private final Set<EventExecutor> loops = ConcurrentHashMap.newKeySet();
    private volatile @Nullable ConnectionManager manager;

    private SharedStack() {}

    /** The stack, while there is one. */
    public @Nullable ConnectionManager current() {
        return manager;
    }

    @Override
    public Executor setup() {
        return setup;
    }

    @Override
    public ConnectionManager acquire() {
        ConnectionManager open = manager;
        if (open == null) {
            Rxe rxe = Rxe.create();
            Internals.STACK.of(rxe).deferJmx();
            open = ConnectionManager.create(rxe);
            manager = open;
        }
        retain();
        return open;
    }

    @Override
    public void retain() {
        users.incrementAndGet();
    }

    @Override
    public void onLoop(EventExecutor loop) {
        if (loops.add(loop)) {
            retain();
            var unused = loop.terminationFuture().addListener(ended -> {
                loops.remove(loop);
                release();
            });
        }
    }

    @Override
    public void release() {
        if (users.decrementAndGet() == 0) {
            setup.execute(this::closeIfUnused);
        }
    }

    private void closeIfUnused() {
        ConnectionManager open = manager;
        if (open != null && users.get() == 0) {
            try {
                open.rxe().close();
            } finally {
                manager = null;
            }
        }
    }
}
