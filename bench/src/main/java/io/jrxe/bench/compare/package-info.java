/** jrxe beside its floors and its rivals. */
@NullMarked
package io.jrxe.bench.compare;

import org.jspecify.annotations.NullMarked;
