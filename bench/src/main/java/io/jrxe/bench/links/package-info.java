/** jrxe and TCP on links with a rate, a queue, delay, loss and reordering. */
@NullMarked
package io.jrxe.bench.links;

import org.jspecify.annotations.NullMarked;
