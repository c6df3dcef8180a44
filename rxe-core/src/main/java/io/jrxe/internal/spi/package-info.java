/** What the layers above need of a socket, with no word of how it is made. */
package io.jrxe.internal.spi;
