package io.jrxe.testing;

import static io.jrxe.testing.Side.ip;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.jrxe.internal.host.SystemHostNetwork;
import io.jrxe.sim.SimulatedNetwork;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.DeviceOptions.LinkType;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.Rxe;
import java.net.DatagramSocket;
import java.net.SocketException;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.condition.OS;

/** The ways to join two devices. The real ones stay on loopback, and all but one take any free UDP ports. */
public enum Fabric {
    SIMULATED("10.0.0.1", "10.0.0.2"),
    SIMULATED_IPV6("fd00::1", "fd00::2"),
    NATIVE("127.0.0.1", "127.0.0.1"),
    NATIVE_STANDARD_PORT("127.47.91.1", "127.47.91.2"),
    NATIVE_IPV6("::1", "::1"),
    NATIVE_WITHOUT_GSO("127.0.0.1", "127.0.0.1"),
    NATIVE_WITHOUT_GRO("127.0.0.1", "127.0.0.1"),
    NIO("127.0.0.1", "127.0.0.1"),
    NIO_IPV6("::1", "::1");

    private final String one;
    private final String other;

    Fabric(String one, String other) {
        this.one = one;
        this.other = other;
    }

    public Devices open() {
        if (name().startsWith("SIMULATED")) {
            SimulatedNetwork network = SimulatedNetwork.create(1);
            return new Devices(
                    network.newHost(one).openDevice(ip(one)),
                    network.newHost(other).openDevice(ip(other)),
                    network::close);
        }
        LinkType link = name().startsWith("NIO") ? LinkType.NIO : LinkType.NATIVE;
        assumeTrue(link == LinkType.NIO || OS.LINUX.isCurrentOs(), "the native link needs Linux");
        assumeTrue(new SystemHostNetwork().isLocal(ip(one)), "this host lacks " + one);
        if (this == NATIVE_STANDARD_PORT) {
            assumeRocePortFree();
        }
        DeviceOptions options = DeviceOptions.builder()
                .link(link)
                .udpPort(this == NATIVE_STANDARD_PORT ? 4791 : 0)
                .gso(this != NATIVE_WITHOUT_GSO)
                .gro(this != NATIVE_WITHOUT_GRO)
                .build();
        Rxe rxe = Rxe.builder().deviceOptions(options).build();
        return new Devices(rxe.openDevice(ip(one)), rxe.openDevice(ip(other)), rxe::close);
    }

    /** Skips the test where something else, such as the kernel's rxe, has UDP port 4791. A group needs that port too. */
    public static void assumeRocePortFree() {
        try {
            new DatagramSocket(4791).close();
        } catch (SocketException e) {
            Assumptions.abort("UDP port 4791 is taken");
        }
    }

    public record Devices(Device one, Device other, Runnable closing) implements AutoCloseable {
        public Connection connect(QpType type, QpSetup setup) {
            Connection connection = new Connection(new Side(one, type), new Side(other, type));
            Side.connect(connection.a, connection.b, setup);
            return connection;
        }

        /** An RC connection that outlasts the pauses of a busy machine. */
        public Connection connect() {
            QpSetup setup = new QpSetup();
            setup.mtu = Mtu.MTU_4096;
            setup.timeout = 19;
            return connect(QpType.RC, setup);
        }

        @Override
        public void close() {
            closing.run();
        }
    }

    public record Connection(Side a, Side b) {}
}
