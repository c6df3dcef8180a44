/** What jrxe costs beside the data path: delays, idle CPU, idle queue pairs and garbage. */
@NullMarked
package io.jrxe.bench.overheads;

import org.jspecify.annotations.NullMarked;
