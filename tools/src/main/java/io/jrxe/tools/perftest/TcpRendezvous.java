package io.jrxe.tools.perftest;

import io.jrxe.tools.common.Host;
import io.jrxe.tools.common.SideChannel;
import io.jrxe.tools.common.TcpChannel;
import io.jrxe.verbs.Device;

/** The default way to meet. */
record TcpRendezvous(Host.Meeting meeting) implements Rendezvous {
    @Override
    public SideChannel channel() {
        return meeting.channel();
    }

    @Override
    public Device device() {
        return meeting.device();
    }

    @Override
    public void part() throws InterruptedException {
        meeting.channel().hangUp(TcpChannel.done());
    }
}
