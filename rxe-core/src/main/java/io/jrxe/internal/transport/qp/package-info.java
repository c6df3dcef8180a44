/** The QP state machine, and what the requesters and responders of all services share. */
package io.jrxe.internal.transport.qp;
