package io.jrxe.bench.calls;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** Both ends of a {@link Load} on one library. Nothing is ever closed: the JVM ends instead. */
public interface Transport {
    InetSocketAddress SERVER = new InetSocketAddress(InetAddress.getLoopbackAddress(), 7471);

    /** Listens, and answers every client in the background. */
    void serve() throws IOException, InterruptedException;

    Connection connect() throws IOException, InterruptedException;
}
