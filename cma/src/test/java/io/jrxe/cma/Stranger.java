package io.jrxe.cma;

import io.jrxe.internal.mad.Bytes;
import io.jrxe.internal.mad.IpHeader;
import io.jrxe.internal.mad.Mad;
import io.jrxe.internal.mad.Message;
import io.jrxe.internal.mad.Message.Ids;
import io.jrxe.internal.mad.Message.Offer;
import io.jrxe.internal.mad.Message.Path;
import io.jrxe.internal.mad.Message.Patience;
import io.jrxe.internal.mad.Message.Req;
import io.jrxe.sim.SimulatedNetwork;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A simulated peer with no CM, which sends whatever a test writes and keeps what it is sent. */
final class Stranger {
    static final InetSocketAddress ADDRESS = new InetSocketAddress("192.0.2.66", 4791);

    private static final int UD_SEND_ONLY = 0x64;

    final List<Message> heard = new ArrayList<>();

    private final SimulatedNetwork network;
    private final InetSocketAddress target;

    Stranger(Fabric fabric) {
        network = fabric.network;
        target = fabric.server.device.address();
        network.newHost(ADDRESS.getHostString()).openDevice(ADDRESS.getAddress());
        network.observe(packet -> {
            if (packet.destination().equals(ADDRESS) && Fabric.decode(packet) != null) {
                heard.add(Fabric.decode(packet));
            }
        });
    }

    static Offer offer(int qpNumber) {
        return new Offer(qpNumber, 5, 1, 1, 7, false, false);
    }

    /** A REQ as Linux would send it. */
    static Req request(InetSocketAddress source, InetSocketAddress target, int commId, int qpNumber) {
        return new Req(
                new Ids(commId, commId, 0),
                PortSpace.TCP.serviceId(Host.PORT),
                0xCAFE,
                Req.TRANSPORT_RC,
                Message.DEFAULT_P_KEY,
                offer(qpNumber),
                new Path(source.getAddress(), target.getAddress(), 3, 0, 0, 64, 17, 7),
                false,
                new Patience(20, 20, 15),
                new IpHeader(source, target.getAddress()).followedBy(Bytes.EMPTY));
    }

    Req request(int commId, int qpNumber) {
        return request(ADDRESS, target, commId, qpNumber);
    }

    /** Sends a message, and returns the answers that it draws at once. */
    List<Message> send(Message message) {
        return send(ADDRESS, Mad.encode(message).array());
    }

    List<Message> send(InetSocketAddress from, byte[] datagram) {
        int before = heard.size();
        int pad = -datagram.length & 3;
        ByteBuffer packet = ByteBuffer.allocate(20 + datagram.length + pad + 4)
                .put((byte) UD_SEND_ONLY)
                .put((byte) (pad << 4))
                .putShort((short) Message.DEFAULT_P_KEY)
                .putInt(Mad.QP_NUMBER)
                .putInt(0)
                .putInt(Mad.Q_KEY)
                .putInt(Mad.QP_NUMBER)
                .put(datagram);
        network.inject(from, target, packet.array());
        network.run(Duration.ofMillis(1));
        return List.copyOf(heard.subList(before, heard.size()));
    }
}
