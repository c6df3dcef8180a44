/** The first thing to run. */
@NullMarked
package io.jrxe.tools.demo;

import org.jspecify.annotations.NullMarked;
