/** The programs of librdmacm. */
@NullMarked
package io.jrxe.tools.cm;

import org.jspecify.annotations.NullMarked;
