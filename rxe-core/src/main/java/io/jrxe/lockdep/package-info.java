/**
 * A lock-order validator in the manner of Linux's lockdep, and locks that applications can put under it.
 *
 * <p>Start at {@link io.jrxe.lockdep.LockValidator}.
 */
package io.jrxe.lockdep;
