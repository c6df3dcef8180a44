/** What a Netty channel adds to an rsocket: event loops, the read and write contracts, and options. */
package io.jrxe.internal.channel;
