package io.jrxe.internal.link.epoll;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.spi.UdpSocket;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.UdpAddress;
import io.netty.channel.epoll.LinuxSocket;
import java.io.IOException;
import java.net.PortUnreachableException;
import org.jspecify.annotations.Nullable;

/** One socket of an {@link EpollLink}. */
final class EpollSocket implements UdpSocket {
    final LinuxSocket socket;
    final AddressVector arrival;
    /** Where it is connected to, if anywhere. */
    final @Nullable UdpAddress peer;

    private final BoundPort port;
    private final EpollGate gate;
    private final BatchWriter writer;
    private final BatchLimit batchLimit;
    // What the socket is set to now.
    private int trafficClass;
    private int hopLimit;

    /** Takes over the port, and closes it if it fails. */
    EpollSocket(EpollLink link, BoundPort port, @Nullable UdpAddress peer) throws IOException {
        this.port = port;
        this.peer = peer;
        socket = port.socket();
        gate = link.gate;
        batchLimit = link.batchLimit;
        try (Cleanup cleanup = new Cleanup()) {
            cleanup.add(port::close);
            arrival = AddressVector.to(new UdpAddress(
                    link.address().address(), socket.localAddress().getPort()));
            writer = new BatchWriter(socket, link.sendBuffer(), peer != null);
            if (link.offloads.gro()) {
                LinuxSockets.enableGro(socket);
            }
            gate.add(this);
            cleanup.dismiss();
        }
    }

    @Override
    public UdpAddress address() {
        return arrival.destination();
    }

    @Override
    @DontInline
    public boolean send(int offset, int length, int size, AddressVector path) throws IOException {
        follow(path);
        try {
            return writer.send(offset, length, size, path.destination());
        } catch (IOException e) {
            throw LinuxSockets.isRefused(e)
                    ? new PortUnreachableException()
                    : batchLimit.refused(e, length, size, path.destination());
        }
    }

    @Override
    public void close() {
        gate.remove(this);
        port.close();
    }

    private void follow(AddressVector path) throws IOException {
        if (path.trafficClass() != trafficClass) {
            LinuxSockets.setTrafficClass(socket, address().isIpv4(), path.trafficClass());
            trafficClass = path.trafficClass();
        }
        if (path.hopLimit() != hopLimit) {
            LinuxSockets.setHopLimit(socket, address().isIpv4(), path.hopLimit());
            hopLimit = path.hopLimit();
        }
    }
}
