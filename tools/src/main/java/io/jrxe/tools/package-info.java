/** The {@code jrxe} command. */
@NullMarked
package io.jrxe.tools;

import org.jspecify.annotations.NullMarked;
