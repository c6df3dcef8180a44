/** Writes packets to pcap files. */
package io.jrxe.internal.capture;
