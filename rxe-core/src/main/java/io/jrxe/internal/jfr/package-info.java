/** Events for Flight Recorder. */
package io.jrxe.internal.jfr;
