/** The connection manager without callbacks (Linux: {@code librdmacm} on the kernel's {@code ucma}). */
package io.jrxe.ucma;
