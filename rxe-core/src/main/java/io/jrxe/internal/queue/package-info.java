/** Work requests, work queue entries (WQEs), completion queue entries (CQEs), and their rings. */
package io.jrxe.internal.queue;
