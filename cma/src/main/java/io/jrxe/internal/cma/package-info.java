/** Ids, ports, address resolution and event delivery (Linux: {@code rdma_cm}), and MADs on the GSI QP. */
package io.jrxe.internal.cma;
