package io.jrxe.internal.endpoint;

import io.jrxe.internal.queue.Cqe;

/** Makes the messages that users see. */
public interface MessageFactory<M> {
    @SuppressWarnings("MutablePublicArray") // it is empty
    byte[] NO_DATA = {};

    M create(Cqe entry, byte[] data);
}
