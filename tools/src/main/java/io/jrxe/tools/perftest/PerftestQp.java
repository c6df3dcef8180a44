package io.jrxe.tools.perftest;

import io.jrxe.tools.common.ManualQpSetup;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.ReceiveRequest;
import io.jrxe.verbs.SendRequest;
import java.util.Arrays;

/** One queue pair of a test, with its memory and the requests that it posts again and again. */
final class PerftestQp {
    final int index;
    final QueuePair qp;
    /** What requests send from, and fetch into. */
    final MemoryRegion source;
    /** What the peer's requests reach. */
    final MemoryRegion target;

    final PerftestDest local;
    final SendRequest[] list;
    /** Their ids are negative: the complement of the index. */
    final ReceiveRequest[] receives;

    PerftestDest remote;
    long posted;
    long completed;
    int untilSignal;
    int usedReceives;

    PerftestQp(int index, QueuePair qp, MemoryRegion source, MemoryRegion target, PerftestOptions options) {
        this.index = index;
        this.qp = qp;
        this.source = source;
        this.target = target;
        local = new PerftestDest(ManualQpSetup.addressOf(qp), options.readSlots(), target.key(), target.iova());
        remote = local;
        list = new SendRequest[options.postList];
        Arrays.setAll(list, i -> new SendRequest());
        receives = new ReceiveRequest[options.receiveList];
        Arrays.fill(receives, new ReceiveRequest().id(~index).local(target));
    }
}
