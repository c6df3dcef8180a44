/** How much may be sent, and when: the congestion window, the RTT estimate and pacing. */
package io.jrxe.internal.transport.congestion;
