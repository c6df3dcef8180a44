/** Memory regions (MRs) and windows (MWs), the rkey check, and copies that survive a fault. */
package io.jrxe.internal.memory;
