package io.jrxe.internal.link.epoll;

import io.jrxe.internal.link.SocketLink;
import io.jrxe.internal.spi.Datagram;
import io.jrxe.internal.spi.PacketIo;
import io.jrxe.verbs.DeviceOptions;
import io.netty.channel.epoll.LinuxSocket;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;

/**
 * What a device's sockets can do on this host, which all its lanes take from one trial.
 *
 * @param readsBatches whether Netty's call that tells a batch's segment size works
 */
record Offloads(boolean gso, boolean gro, boolean readsBatches, int socketBuffer) {
    static Offloads find(Datagram inbox, DeviceOptions options) throws IOException {
        InetAddress local = inbox.arrival.destination().address();
        boolean segments = LinuxSockets.provesGso(local, inbox.buffer);
        LinuxSocket scratch = LinuxSockets.device(new InetSocketAddress(local, 0), options.socketBuffer(), 0);
        try {
            BatchReader reader = BatchReader.create(inbox);
            boolean readsBatches = reader != null && reader.passesSelfTest(scratch, local, segments);
            return new Offloads(
                    options.gso() && segments,
                    options.gro() && readsBatches && LinuxSockets.enableGro(scratch),
                    readsBatches,
                    scratch.getReceiveBufferSize() / 2); // Linux doubles it, for its bookkeeping
        } finally {
            LinuxSockets.close(scratch);
        }
    }

    PacketIo.Features describe(DeviceOptions options) {
        List<String> advice = SocketLink.adviceOnBuffer(options.socketBuffer(), socketBuffer);
        if (options.gso() && !gso) {
            advice.add("GSO is off, so sending is slow: it needs Linux 4.18, or a sandbox that carries it out");
        }
        List<String> warnings = new ArrayList<>();
        if (options.gro() && !readsBatches) {
            warnings.add(
                    "GRO is off, so receiving is slow: use the Netty version that jrxe names, and on the module path"
                            + " pass --add-opens io.netty.transport.classes.epoll/io.netty.channel.epoll=io.jrxe.core");
        } else if (options.gro() && !gro) {
            warnings.add("GRO is off, so receiving is slow: it needs Linux 5.0");
        }
        advice.addAll(warnings);
        return new PacketIo.Features(gso, gro, socketBuffer, List.copyOf(advice), List.copyOf(warnings));
    }
}
