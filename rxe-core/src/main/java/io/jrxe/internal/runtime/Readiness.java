package io.jrxe.internal.runtime;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.Pipe;
import java.nio.channels.SelectableChannel;

/** A flag that a {@link java.nio.channels.Selector} can wait on. It never blocks; its owner's lock guards it. */
public final class Readiness implements AutoCloseable {
    private final ByteBuffer token = ByteBuffer.allocateDirect(1);
    private final Pipe pipe;
    private boolean ready;

    public Readiness() {
        Descriptors.requireHeadroom();
        try {
            pipe = Pipe.open();
            pipe.source().configureBlocking(false);
            pipe.sink().configureBlocking(false);
        } catch (IOException e) {
            throw Descriptors.exhausted(e);
        }
    }

    /** A non-blocking channel that is readable while the flag is set. */
    public SelectableChannel channel() {
        return pipe.source();
    }

    public void set(boolean value) {
        if (value == ready) {
            return;
        }
        try {
            // Where the pipe is a socket pair, the byte may not be there yet: then the flag stays set until next time.
            int moved = value ? pipe.sink().write(token.clear()) : pipe.source().read(token.clear());
            ready = moved > 0 ? value : ready;
        } catch (IOException e) {
            if (pipe.source().isOpen() && !(e instanceof ClosedChannelException)) {
                throw new UncheckedIOException(e);
            }
        }
    }

    @Override
    public void close() {
        try {
            pipe.sink().close();
            pipe.source().close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
