/** The host's network interfaces (netdevs) and routes, and the monitor that follows them. */
package io.jrxe.internal.host;
