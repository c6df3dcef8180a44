package io.jrxe.uverbs.cm;

import io.jrxe.uverbs.file.Descriptor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;

/** The program's descriptor of an event channel: a pipe that holds a byte while events wait. Thread safe. */
final class ReadablePipe {
    /** Callers that race may leave a few bytes, and not just one. */
    private static final int PIPE_BUF = 4096;

    private final Descriptor pipe;
    private boolean readable;

    ReadablePipe(Descriptor pipe) {
        this.pipe = pipe;
    }

    synchronized void set(boolean value) {
        if (value != readable) {
            readable = value;
            show();
        }
    }

    /** The preloaded library waits for an event by reading the byte. */
    synchronized void replaceByte() {
        if (readable) {
            show();
        }
    }

    synchronized void close() {
        pipe.close();
    }

    private void show() {
        try {
            if (pipe.reader.isOpen()) {
                int unused = readable
                        ? pipe.writer.write(ByteBuffer.allocate(1))
                        : pipe.reader.read(ByteBuffer.allocate(PIPE_BUF));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
