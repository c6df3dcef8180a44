package io.jrxe.bench.jmh;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.UdpAddress;
import java.net.InetAddress;
import org.junit.jupiter.api.Test;

class MemoryLinkTest {
    private static final int PACKET = 4096;

    @Test
    void delayingPacketsUsesNoRoomUp() {
        var near = new MemoryLink(new UdpAddress(InetAddress.getLoopbackAddress(), 1));
        var far = new MemoryLink(new UdpAddress(InetAddress.getLoopbackAddress(), 2));
        near.connect(far);
        near.sendBuffer().put(0, (byte) 1).put(PACKET, (byte) 2);

        for (int round = 0; round < 5000; round++) {
            near.send(0, 2 * PACKET, PACKET, AddressVector.to(far.address()));
            far.delayFirstPacket();

            assertThat(firstByteReceived(far)).isEqualTo(2);
            assertThat(firstByteReceived(far)).isEqualTo(1);
        }
    }

    private static int firstByteReceived(MemoryLink link) {
        assertThat(link.receive()).isTrue();
        return link.inbox().buffer.get(0);
    }
}
