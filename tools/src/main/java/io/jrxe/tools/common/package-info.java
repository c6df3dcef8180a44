/** What the commands share: options, addresses, the side channel over TCP, and waiting. */
@NullMarked
package io.jrxe.tools.common;

import org.jspecify.annotations.NullMarked;
