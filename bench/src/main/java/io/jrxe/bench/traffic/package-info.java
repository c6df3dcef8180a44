/** Connections and load, on the public API alone. */
@NullMarked
package io.jrxe.bench.traffic;

import org.jspecify.annotations.NullMarked;
