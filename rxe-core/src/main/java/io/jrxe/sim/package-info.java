/**
 * For tests: a network in memory, with a virtual clock and seeded faults ({@link io.jrxe.sim.SimulatedNetwork}), and the
 * same faults on a real link ({@link io.jrxe.sim.LinkFaults}).
 */
package io.jrxe.sim;
