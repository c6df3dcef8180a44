package io.jrxe.internal.transport.io;

import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.memory.Mr;
import io.jrxe.verbs.AsyncEvent;
import io.jrxe.verbs.Mtu;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What the transport needs from the device around it. Calls come under the lane lock, and must not block. */
public interface EngineHost {
    long nanoTime();

    Mtu activeMtu();

    void raise(AsyncEvent.Type type, Object source, String description);

    void warn(String message, @Nullable Throwable thrown);

    /** Forces a range to storage on another thread, and then reports under the lane lock, with null for success. */
    void force(Mr region, long offset, long length, Consumer<@Nullable Fault> done);

    /** Runs a task on the device's first lane, once this one's lock is released. */
    void onFirstLane(Consumer<IoContext> task);

    /** Likewise, on each of its other lanes. */
    void onOtherLanes(Consumer<IoContext> task);
}
