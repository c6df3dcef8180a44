/** jrxe under loss, overload, dead peers and junk. */
@NullMarked
package io.jrxe.bench.loss;

import org.jspecify.annotations.NullMarked;
