package io.jrxe.tools.demo;

import java.io.IOException;
import java.nio.ByteBuffer;

/** A way to the second JVM. Each call blocks until it is done, and uses all of its buffer. */
interface Link {
    int MESSAGE_BYTES = 64;
    int REGION_BYTES = 1 << 20;

    /** Returns the reply, which is valid until the next call. */
    ByteBuffer echo(ByteBuffer message) throws IOException, InterruptedException;

    /** Fills the second JVM's region. */
    void write(ByteBuffer from) throws IOException, InterruptedException;

    /** Fetches the second JVM's region. */
    void read(ByteBuffer into) throws IOException, InterruptedException;
}
