package io.jrxe.cma;

import io.jrxe.verbs.QpType;

/**
 * The kind of service, each with its own ports ({@code rdma_port_space}). They are not the host's TCP or UDP ports, though a
 * listener for connections takes the UDP port with its number too.
 */
public enum PortSpace {
    /** Reliable connections, on RC queue pairs ({@code RDMA_PS_TCP}). */
    TCP(QpType.RC),
    /** Datagram services and multicast, on UD queue pairs ({@code RDMA_PS_UDP}). */
    UDP(QpType.UD);

    private final QpType qpType;

    PortSpace(QpType qpType) {

        this.qpType = qpType;
    }

    /** The type of queue pair that an id in this space takes. */
    public QpType qpType() {
        return qpType;
    }
}
