/** The reliable connection service: ACKs, go-back-N retransmission, READs and atomics. */
package io.jrxe.internal.transport.rc;
