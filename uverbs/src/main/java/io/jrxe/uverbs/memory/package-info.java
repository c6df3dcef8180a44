/** The memory of another process, as regions. */
@NullMarked
package io.jrxe.uverbs.memory;

import org.jspecify.annotations.NullMarked;
