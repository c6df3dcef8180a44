/** The engine lock, and which thread runs a device's engine. */
package io.jrxe.internal.progress;
