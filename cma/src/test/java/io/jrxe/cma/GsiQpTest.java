package io.jrxe.cma;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.internal.cma.GsiQp;
import io.jrxe.internal.mad.Mad;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.sim.SimulatedNetwork;
import io.jrxe.verbs.Device;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class GsiQpTest {
    @AutoClose
    private final SimulatedNetwork network = SimulatedNetwork.create(1);

    private final Device device = network.newHost("192.0.2.1").openDevice(CmHost.ip("192.0.2.1"));
    private final Queue<Runnable> tasks = new ArrayDeque<>();
    private final List<Byte> received = new ArrayList<>();
    private final GsiQp channel = new GsiQp(device, tasks::add, (source, datagram) -> received.add(datagram.get(0)));

    @Test
    void aBusyWorkerIsLeftOneTaskHoweverManyDatagramsCome() {
        for (int i = 0; i < 100; i++) {
            send(device.address(), i);
        }
        assertThat(tasks).hasSize(1);

        runTasks();
        assertThat(received).hasSize(100).isSorted();
    }

    @Test
    void aDatagramThatCannotLeaveDoesNotStopTheNext() {
        network.setLink(device.address().getAddress(), false, 9000);
        network.runUntilQuiet();
        for (int i = 0; i < 2000; i++) {
            send(new InetSocketAddress(CmHost.ip("192.0.2.2"), 4791), 0);
        }
        network.setLink(device.address().getAddress(), true, 9000);
        network.runUntilQuiet();
        send(device.address(), 7);

        runTasks();
        assertThat(received).containsExactly((byte) 7);
    }

    private void send(InetSocketAddress peer, int mark) {
        channel.send(
                AddressVector.to(UdpAddress.of(peer)),
                ByteBuffer.allocate(Mad.BYTES).put(0, (byte) mark));
        network.runUntilQuiet();
    }

    private void runTasks() {
        for (int i = 0; i < 100 && !tasks.isEmpty(); i++) {
            tasks.remove().run();
        }
        assertThat(tasks).isEmpty();
    }
}
