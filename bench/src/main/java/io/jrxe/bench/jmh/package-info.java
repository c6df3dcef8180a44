/** JMH benchmarks of the packet path, on the product's own classes. */
@NullMarked
package io.jrxe.bench.jmh;

import org.jspecify.annotations.NullMarked;
