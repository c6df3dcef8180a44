package io.jrxe.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.sim.SimulatedNetwork;
import io.jrxe.ucma.EndpointOptions;
import io.jrxe.ucma.Endpoints;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.Counter;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** A unit test as a user would write it: no socket, no thread, no sleep, and the same run every time. */
@SuppressWarnings("AddressSelection") // One address is meant.
class LostPacketTest {
    private static final int WRITE_MIDDLE = 0x07;

    @Test
    void aWriteSurvivesTheLossOfOnePacket() throws InterruptedException {
        var timeout = Duration.ofSeconds(5);
        var address = new InetSocketAddress("192.0.2.1", 7471);
        try (var network = SimulatedNetwork.create(42);
                var serverHost = Endpoints.create(network.newHost("192.0.2.1"));
                var clientHost = Endpoints.create(network.newHost("192.0.2.2"))) {
            var listener = serverHost.listen(address);
            var connecting = clientHost.connectAsync(address, EndpointOptions.defaults(), timeout);
            var server = listener.accept(timeout);
            var client = connecting.join();

            byte[] sent = new byte[20_000];
            byte[] arrived = new byte[sent.length];
            new Random(1).nextBytes(sent);
            var target = server.register(ByteBuffer.wrap(arrived), Access.LOCAL_WRITE, Access.REMOTE_WRITE);

            network.dropOnce(packet -> packet.opcode() == WRITE_MIDDLE);
            client.write(ByteBuffer.wrap(sent), target.remote(), timeout);

            assertThat(arrived).isEqualTo(sent);
            assertThat(client.id().device().counter(Counter.RCVD_SEQ_ERR)).isEqualTo(1);
        }
    }
}
