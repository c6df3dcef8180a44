/** {@code jrxe run}. */
@NullMarked
package io.jrxe.tools.run;

import org.jspecify.annotations.NullMarked;
