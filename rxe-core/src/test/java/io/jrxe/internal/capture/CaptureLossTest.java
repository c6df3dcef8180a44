package io.jrxe.internal.capture;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.internal.Internals;
import io.jrxe.internal.device.RxeContext;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.sim.SimulatedNetwork;
import io.jrxe.testing.Log;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The simulation never runs here, so the thread that writes the file is as far behind as can be. */
class CaptureLossTest {
    private static final UdpAddress ADDRESS = new UdpAddress(NetUtil.LOCALHOST4, 4791);

    @AutoClose
    private final SimulatedNetwork network = SimulatedNetwork.create(1);

    private final RxeContext stack = Internals.STACK.of(network.newHost("10.0.0.1"));
    private Path file;
    private PcapWriter writer;

    @BeforeEach
    void start(@TempDir Path folder) throws IOException {
        file = folder.resolve("capture.pcap");
        writer = stack.startCapture(file);
    }

    @Test
    void theExitWritesWhatIsQueued() {
        add(1);
        stack.onExit();
        assertThat(file).hasSize(24 + 16 + 14 + 20 + 8 + 4096);
    }

    @Test
    void packetsThatWereLeftOutAreLogged() {
        add(9000);
        try (Log log = new Log()) {
            stack.stopCapture(writer);
            assertThat(log.lines).singleElement().asString().contains("lacks " + writer.leftOut() + " packets");
        }
    }

    private void add(int packets) {
        ByteBuffer packet = ByteBuffer.allocate(4096);
        for (int i = 0; i < packets; i++) {
            writer.add(packet, 0, packet.capacity(), ADDRESS, AddressVector.to(ADDRESS), 0);
        }
    }
}
