package io.jrxe.tools.perftest;

import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.ReceiveRequest;
import io.jrxe.verbs.SendRequest;

/** One queue pair of a test, with the requests that it posts again and again. */
final class PerftestQp {
    final int index;
    final QueuePair qp;
    final PerftestDest local;
    final SendRequest[] list;
    final ReceiveRequest receive;
    PerftestDest remote;
    long posted;
    long completed;
    int untilSignal;

    PerftestQp(int index, QueuePair qp, PerftestDest local, SendRequest[] list, ReceiveRequest receive) {
        this.index = index;
        this.qp = qp;
        this.local = local;
        this.list = list;
        this.receive = receive;
        remote = local;
    }
}
