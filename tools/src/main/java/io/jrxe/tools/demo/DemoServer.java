package io.jrxe.tools.demo;

import io.jrxe.cma.ConnectParameters;
import io.jrxe.cma.PortSpace;
import io.jrxe.tools.common.Addresses;
import io.jrxe.tools.common.Cm;
import io.jrxe.tools.common.CmConnection;
import io.jrxe.tools.common.Host;
import io.jrxe.tools.common.StallWatchdog;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.MemoryRegion;
import java.io.PrintWriter;
import java.nio.ByteBuffer;
import java.util.Random;
import java.util.zip.CRC32;

/** The demo's second JVM. It echoes messages, lends a region, and answers an empty message with its checksum. */
final class DemoServer {
    static final String FLAG = "--second-jvm";
    static final String ADDRESS = "127.0.0.1";
    static final int PORT = 7471;
    static final int DEPTH = 16;
    static final int MESSAGE = 64;

    private static final int REGION = 1 << 20;

    private DemoServer() {}

    /** Prints the UDP port once it listens. */
    static void serve(Host host, PrintWriter out) throws InterruptedException {
        SecondJvm.endWithParent();
        Device device = host.openOnAnyPort(Addresses.host(ADDRESS));
        host.preferDevice(ADDRESS);
        Cm cm = Cm.open(host);
        cm.listen(PortSpace.TCP, PORT);
        out.println(device.address().getPort());
        CmConnection client = new CmConnection(cm, cm.awaitClient(), DEPTH, MESSAGE);
        MemoryRegion region =
                client.domain().allocate(REGION, Access.LOCAL_WRITE, Access.REMOTE_WRITE, Access.REMOTE_READ);
        cm.accept(
                client.id(),
                ConnectParameters.defaults().withPrivateData(region.remote().toBytes()));
        StallWatchdog watchdog = new StallWatchdog(device, client);
        while (true) {
            client.spin(watchdog);
            Completion message = client.receiveUnlessEnded();
            if (message == null) {
                return;
            }
            if (message.length() == 0) {
                client.outgoing().putLong(0, checksum(region.buffer()));
            } else {
                client.outgoing().put(0, client.incoming(), 0, MESSAGE);
            }
            client.send(MESSAGE);
        }
    }

    static long askChecksum(CmConnection server) throws InterruptedException {
        server.send(0);
        server.receive();
        return server.incoming().getLong(0);
    }

    static long checksum(ByteBuffer bytes) {
        CRC32 crc = new CRC32();
        crc.update(bytes);
        return crc.getValue();
    }

    static void scramble(ByteBuffer buffer, long seed) {
        byte[] bytes = new byte[buffer.capacity()];
        new Random(seed).nextBytes(bytes);
        buffer.put(0, bytes);
    }
}
