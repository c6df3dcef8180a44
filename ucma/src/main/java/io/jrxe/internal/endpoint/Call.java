package io.jrxe.internal.endpoint;

import io.jrxe.internal.memory.BufferChain;
import io.jrxe.internal.memory.Mr;
import io.jrxe.internal.queue.RecvWqe;
import io.jrxe.internal.queue.SendWr;
import io.jrxe.internal.runtime.Waitable;
import io.jrxe.verbs.RemoteRegion;
import io.jrxe.verbs.WorkOpcode;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** One call on an endpoint, until its outcome is known. It is then used again. Guarded by the lane lock. */
final class Call extends Waitable {
    // What to do, as Calls describes it. A call that brings a work request of its own has only that.
    WorkOpcode opcode = WorkOpcode.SEND;

    @Nullable
    ByteBuffer buffer;

    @Nullable
    RemoteRegion remote;

    long operand;
    long compare;

    @Nullable
    SendWr sendWr;

    @Nullable
    RecvWqe recvWr;

    // Where it is.
    @Nullable
    CallList list;

    @Nullable
    Call previous;

    @Nullable
    Call next;

    /** Stands for {@link #buffer} in the WQE. */
    @Nullable
    Mr region;

    // Who wants the outcome: a blocked caller, or else the future, if there is one.
    boolean hasCaller;

    @Nullable
    RequestFuture<?> future;

    boolean done;

    @Nullable
    Object result;

    @Nullable
    RuntimeException failure;

    boolean isAtomic() {
        return opcode == WorkOpcode.FETCH_AND_ADD || opcode == WorkOpcode.COMPARE_AND_SWAP;
    }

    /** Its caller may move the buffer's position and limit, once the call has returned. */
    void keepBounds() {
        if (buffer != null) {
            buffer = buffer.slice();
        }
    }

    void releaseMemory() {
        buffer = null;
        remote = null;
        sendWr = null;
        recvWr = null;
        if (region != null) {
            region.lend(BufferChain.NONE);
        }
    }
}
