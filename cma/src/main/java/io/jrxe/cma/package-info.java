/**
 * Connections and datagram services by IP address and port, with callbacks (Linux: the kernel's {@code rdma_cm}). Make
 * a {@link io.jrxe.cma.ConnectionManager}, and from it {@link io.jrxe.cma.CmId}s.
 */
package io.jrxe.cma;
