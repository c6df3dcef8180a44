/** Time, threads, waits and workqueues, real or simulated, and the steps of opening and closing. */
package io.jrxe.internal.runtime;
