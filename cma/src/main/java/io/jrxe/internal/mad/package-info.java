/** CM messages, and their encoding as management datagrams (MADs). */
package io.jrxe.internal.mad;
