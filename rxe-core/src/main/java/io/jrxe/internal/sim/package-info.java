/** The simulated hosts, links, threads and clock behind {@code SimulatedNetwork}. */
package io.jrxe.internal.sim;
