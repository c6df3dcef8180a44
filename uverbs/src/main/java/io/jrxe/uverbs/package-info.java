/** Plays the kernel for stock libibverbs and librdmacm. It is part of the jrxe command, and no API. */
@NullMarked
package io.jrxe.uverbs;

import org.jspecify.annotations.NullMarked;
