/** The ping-pong programs of libibverbs. */
@NullMarked
package io.jrxe.tools.pingpong;

import org.jspecify.annotations.NullMarked;
