/** The insides of a stack and its devices: opening, closing, events, and the tree of resources. */
package io.jrxe.internal.device;
