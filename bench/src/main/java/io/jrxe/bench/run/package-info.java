/** What the instruments share: pinned child processes, the loopback link, statistics and tables. */
@NullMarked
package io.jrxe.bench.run;

import org.jspecify.annotations.NullMarked;
