package io.jrxe.tools.perftest;

import io.jrxe.tools.common.Host;
import io.jrxe.tools.common.Routes;
import io.jrxe.tools.common.SideChannel;
import io.jrxe.tools.common.TcpChannel;
import io.jrxe.tools.common.TcpMeeting;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.Mtu;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/** The default way to meet. */
record TcpRendezvous(Host host, TcpMeeting meeting) implements Rendezvous {
    @Override
    public SideChannel channel() {
        return meeting.channel();
    }

    @Override
    public Device device() {
        return meeting.device();
    }

    /** The MTUs cross before the GIDs do. The TCP connection shows the data's route only if it starts at the device. */
    @Override
    public Mtu mtu(@Nullable Mtu asked) throws InterruptedException {
        TcpChannel channel = meeting.channel();
        return asked == null && channel.localAddress().equals(device().address().getAddress())
                ? Routes.pathMtu(device(), channel.remoteAddress())
                : Rendezvous.super.mtu(asked);
    }

    @Override
    public void checkRoute(Mtu agreed, InetAddress peer) throws InterruptedException {
        Routes.check(agreed, device(), peer, host::note);
    }

    @Override
    public void part() throws InterruptedException {
        meeting.channel().hangUp(TcpChannel.done());
    }
}
