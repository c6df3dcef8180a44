/** A lane: the lock around an engine, and the rules for which thread runs it. */
@NullMarked
package io.jrxe.internal.lane;

import org.jspecify.annotations.NullMarked;
