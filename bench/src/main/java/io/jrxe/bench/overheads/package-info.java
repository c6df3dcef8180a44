/** What jrxe costs beside the data path: delays, idle CPU and garbage. */
@NullMarked
package io.jrxe.bench.overheads;

import org.jspecify.annotations.NullMarked;
