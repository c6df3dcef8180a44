/** The CM state machine (Linux: {@code ib_cm}): REQ, REP, RTU and their retries, with no socket, thread or clock. */
package io.jrxe.internal.cm;
