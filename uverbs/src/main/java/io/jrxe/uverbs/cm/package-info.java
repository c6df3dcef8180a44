/** What is behind {@code /dev/infiniband/rdma_cm}. */
@NullMarked
package io.jrxe.uverbs.cm;

import org.jspecify.annotations.NullMarked;
