/** The eight programs of perftest, on one implementation. */
@NullMarked
package io.jrxe.tools.perftest;

import org.jspecify.annotations.NullMarked;
