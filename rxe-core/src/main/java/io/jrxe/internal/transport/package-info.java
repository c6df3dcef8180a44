/** The RoCEv2 transport, with no socket, thread or clock. {@code Engine} joins the packages below it. */
package io.jrxe.internal.transport;
