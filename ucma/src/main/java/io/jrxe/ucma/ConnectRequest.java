package io.jrxe.ucma;

import io.jrxe.cma.CmEvent;
import io.jrxe.internal.connection.Connection;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.RdmaException;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * A client that waits to be accepted or rejected ({@code rdma_get_request}). It costs no queue pair until it has an
 * endpoint. Any thread may use it, one at a time. Once the client has given up, what would make or accept an endpoint
 * throws {@link RdmaException}.
 */
public final class ConnectRequest implements AutoCloseable {
    private final Endpoints owner;
    private final Connection connection;
    private final EndpointOptions listenerOptions;
    private final Object peerGroup;
    private final CmEvent event;
    private final Device device;
    private volatile boolean closed;
    private volatile boolean accepted;
    private volatile @Nullable Endpoint endpoint;

    ConnectRequest(
            Endpoints owner, Connection connection, EndpointOptions listenerOptions, Object peerGroup, CmEvent event) {
        this.owner = owner;
        this.connection = connection;
        this.listenerOptions = listenerOptions;
        this.peerGroup = peerGroup;
        this.event = event;
        device = event.id().device();
    }

    /** What the client sent with its request, padded with zeros to 56 bytes. */
    public byte[] privateData() {
        return event.privateData();
    }

    /** The client's IP address and CM port. */
    public InetSocketAddress remoteAddress() {
        return connection.peer();
    }

    /** The device that the request came to. */
    public Device device() {
        return device;
    }

    /** How many READs and atomics the client wants to have in flight. The options' parameters cap it. */
    public int responderResources() {
        return event.responderResources();
    }

    /** How many READs and atomics the client lets us have in flight. */
    public int initiatorDepth() {
        return event.initiatorDepth();
    }

    /**
     * The endpoint that {@link #accept} will connect, so that you can register memory and post receives first. Unless it
     * exists, it is made with the listener's options.
     */
    public Endpoint endpoint() {
        Endpoint existing = endpoint;
        return existing == null ? endpoint(listenerOptions) : existing;
    }

    /**
     * Makes the {@link #endpoint()} with options for this client.
     *
     * @throws IllegalStateException if it exists
     */
    public Endpoint endpoint(EndpointOptions options) {
        if (endpoint != null) {
            throw new IllegalStateException("The " + this + " has its endpoint already");
        }
        Endpoint made = owner.newEndpoint(connection, options, peerGroup);
        endpoint = made;
        return made;
    }

    /**
     * Accepts the client, and does not wait ({@code rdma_accept}). The endpoint can be used at once; its requests start
     * when the client has confirmed.
     *
     * @param privateData up to 196 bytes for the client
     * @throws IllegalStateException if the request has been answered
     */
    public Endpoint accept(byte... privateData) {
        requireUnanswered();
        Endpoint made = endpoint();
        made.accept(privateData);
        accepted = true;
        return made;
    }

    /**
     * Rejects the client ({@code rdma_reject}). That it has given up already is no error.
     *
     * @param privateData up to 148 bytes for the client
     * @throws IllegalStateException if the request has been answered
     */
    public void reject(byte... privateData) {
        requireUnanswered();
        try {
            connection.command(() -> connection.id.reject(privateData));
        } catch (RdmaException gone) {
            // Nobody is left to tell.
        }
        close();
    }

    /** Rejects the client, unless it has been answered. An accepted endpoint stays open. */
    @Override
    public void close() {
        if (!accepted) {
            closed = true;
            connection.close();
        }
    }

    @Override
    public String toString() {
        return "request from " + Addresses.showNamed(connection.peer());
    }

    private void requireUnanswered() {
        if (accepted || closed) {
            throw new IllegalStateException("The " + this + " has been answered");
        }
    }
}
