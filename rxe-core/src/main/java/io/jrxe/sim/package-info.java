/**
 * A network in memory, with a virtual clock and seeded faults, for tests that are fast and repeat exactly. Start at
 * {@link io.jrxe.sim.SimulatedNetwork}.
 */
package io.jrxe.sim;
