/** The easy way in, {@link io.jrxe.ucma.Endpoints}, and connection events read from an {@link io.jrxe.ucma.EventFile}. */
package io.jrxe.ucma;
