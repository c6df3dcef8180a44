/** Shows a device's counters in JMX. */
package io.jrxe.internal.jmx;
