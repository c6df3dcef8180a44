package io.jrxe.bench.jmh;

import io.jrxe.bench.traffic.RcEnd;
import io.jrxe.internal.device.Environment;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.verbs.DeviceOptions;
import java.io.IOException;
import java.net.InetAddress;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/** What lies between the stages: a batch through the kernel and back, on a link that has no device. */
public class SystemCalls extends Microbenchmark {
    @Param({"1", "15"})
    public int packets;

    @Param({"64", "4096"})
    public int size;

    private final Link link = open(RcEnd.ip("127.0.0.1"));
    private final AddressVector here = AddressVector.to(link.address());
    private int length;

    @Setup
    public void sendOne() throws IOException {
        length = PacketLayout.BTH_LENGTH + size + PacketLayout.ICRC_LENGTH;
        sendAndReceive();
        require(link.inbox().length == packets * length, "the batch to arrive whole");
    }

    @Benchmark
    public void sendAndReceive() throws IOException {
        require(link.send(0, packets * length, length, here), "room in the socket");
        for (long giveUpNs = 0; !link.receive(); ) { // a busy kernel delivers later
            giveUpNs = giveUpNs == 0 ? System.nanoTime() + 10_000_000_000L : giveUpNs;
            require(System.nanoTime() - giveUpNs < 0, "the batch within 10 s");
        }
    }

    @TearDown
    public void close() {
        link.close();
        link.awaitClosed();
    }

    private static Link open(InetAddress address) {
        Environment system = Environment.system();
        return system.links()
                .open(
                        address,
                        DeviceOptions.builder().udpPort(0).build(),
                        system.host().netdevOf(address));
    }
}
