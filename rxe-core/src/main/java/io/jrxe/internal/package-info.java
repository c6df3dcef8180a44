/** What every layer may use: argument checks, and the one way from an exported object to its inside. */
package io.jrxe.internal;
