package io.jrxe.internal.transport.qp;

import io.jrxe.internal.memory.Pd;
import io.jrxe.internal.queue.Cq;
import io.jrxe.internal.queue.ReceiveQueue;
import io.jrxe.verbs.QpType;

/** What is fixed when a queue pair is made. */
public record QpInitAttr(
        QpType type,
        Pd domain,
        Cq sendCq,
        Cq receiveCq,
        ReceiveQueue receives,
        boolean sharesReceives,
        int sendDepth,
        int maxSendSges,
        int maxInline,
        boolean signalAll) {}
