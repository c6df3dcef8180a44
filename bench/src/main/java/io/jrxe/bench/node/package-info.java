/** A JVM that streams on command, and the handle by which an instrument drives it. */
@NullMarked
package io.jrxe.bench.node;

import org.jspecify.annotations.NullMarked;
