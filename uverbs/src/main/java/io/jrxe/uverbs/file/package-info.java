/** The files that programs have open, and the calls that come on them. */
@NullMarked
package io.jrxe.uverbs.file;

import org.jspecify.annotations.NullMarked;
