/** The lock validator: what each thread holds, the order of lock classes, and its reports. */
package io.jrxe.internal.lockdep;
