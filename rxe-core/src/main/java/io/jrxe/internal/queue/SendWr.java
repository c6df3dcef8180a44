package io.jrxe.internal.queue;

import io.jrxe.internal.memory.Confinement;
import io.jrxe.verbs.WorkOpcode;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A send work request, as its user describes it ({@code ibv_send_wr}). */
public final class SendWr extends SendOperation {
    /** The bytes to send inline, if they are in no region. */
    public @Nullable ByteBuffer unregistered;

    public long remoteLength = Long.MAX_VALUE;

    /** The bytes that it moves. */
    public long length() {
        if (isMessage() || opcode == WorkOpcode.READ) {
            return unregistered != null ? unregistered.remaining() : local.length();
        }
        return isAtomic() || opcode == WorkOpcode.ATOMIC_WRITE ? Long.BYTES : 0;
    }

    /** Throws if only the calling thread could post it. */
    public void requireShared() {
        if (unregistered != null) {
            Confinement.requireShared(unregistered);
        }
    }
}
