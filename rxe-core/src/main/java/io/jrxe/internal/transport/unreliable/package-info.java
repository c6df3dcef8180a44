/** The UC and UD services, which have no ACKs. */
package io.jrxe.internal.transport.unreliable;
