/** The rings and doorbells that a context shares with its provider. */
@NullMarked
package io.jrxe.uverbs.ring;

import org.jspecify.annotations.NullMarked;
