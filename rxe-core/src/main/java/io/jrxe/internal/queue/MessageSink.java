package io.jrxe.internal.queue;

import io.jrxe.internal.memory.Fault;
import java.nio.ByteBuffer;

/**
 * Takes the bytes of SENDs as they arrive, in place of posted receives. It is called under the lane lock, in the middle
 * of the responder's work. What it refuses is treated as a packet that has found no receive.
 */
public interface MessageSink {
    /** Whether a SEND may begin, or a WRITE may deliver its immediate data. */
    boolean takesMessage();

    /** The length that the current message can reach with no {@link #makeRoom}. */
    long capacity();

    /** Returns false if the current message cannot grow to this length yet. */
    boolean makeRoom(long length) throws Fault;

    void append(ByteBuffer source, int offset, int length) throws Fault;

    /** Its completion follows. */
    void endMessage();
}
