/** Packets in and out for all QPs of a device: receive checks, batching, send order, timers and counters. */
package io.jrxe.internal.transport.io;
