/** The insides of an {@code Endpoint}: its life, its queues, its futures, and who polls for it. */
package io.jrxe.internal.endpoint;
