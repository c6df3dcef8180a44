/** The structures, numbers and errors of Linux's user ABI for RDMA. */
@NullMarked
package io.jrxe.uverbs.abi;

import org.jspecify.annotations.NullMarked;
