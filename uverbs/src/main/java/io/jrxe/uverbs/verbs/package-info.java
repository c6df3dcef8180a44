/** What is behind {@code /dev/infiniband/uverbs0}. */
@NullMarked
package io.jrxe.uverbs.verbs;

import org.jspecify.annotations.NullMarked;
