package io.jrxe.internal.runtime;

/** Ends a subscription. */
public interface Registration extends AutoCloseable {
    @Override
    void close();
}
