package io.jrxe.internal;

import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.Rxe;
import io.jrxe.verbs.SendRequest;
import java.lang.reflect.Constructor;

/** What jrxe's other packages and modules may do to the verbs objects, and users may not. */
public abstract class Bridge {
    private static final Bridge INSTANCE = load();

    public static Bridge get() {
        return INSTANCE;
    }

    public abstract Rxe newRxe(Rxe.Builder builder, Environment environment);

    public abstract Environment environment(Rxe rxe);

    /** Tells the watcher of each device that is open now, and of later ones. */
    public abstract Watch watchDevices(Rxe rxe, DeviceWatcher watcher);

    /** The listener runs once, outside the engine lock, when the peer's first request arrives. It must not block. */
    public abstract void onFirstPacket(QueuePair queuePair, Runnable listener);

    /** What holds the queue pair's oldest request up, as the end of a sentence, or nothing. */
    public abstract String delayCauses(QueuePair queuePair);

    /** Throws if only the calling thread could post the request. */
    public abstract void requireShared(SendRequest request);

    /** The caller will not poll for a while: sends what is held, and lets the loops take over at once. */
    public abstract void aboutToBlock(Rxe rxe);

    /** A port event: the links may have changed. Never blocks. */
    public abstract void refreshNetdevs(Rxe rxe);

    /** By reflection, so that the API has no public door for it and no mutable static holds it. */
    private static Bridge load() {
        try {
            Constructor<? extends Bridge> constructor = Class.forName(Rxe.class.getPackageName() + ".VerbsBridge")
                    .asSubclass(Bridge.class)
                    .getDeclaredConstructor();
            constructor.setAccessible(true);
            return constructor.newInstance();
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("rxe-core is incomplete", e);
        }
    }

    /** Ends a {@link #watchDevices}. */
    public interface Watch extends AutoCloseable {
        @Override
        void close();
    }
}
