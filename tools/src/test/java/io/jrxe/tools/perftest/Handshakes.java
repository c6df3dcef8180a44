package io.jrxe.tools.perftest;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.jrxe.sim.SimulatedNetwork;
import io.jrxe.tools.cm.Descriptor;
import io.jrxe.tools.common.Addresses;
import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.QpAddress;
import io.jrxe.tools.common.SideChannel;
import io.jrxe.tools.pingpong.AddressRecord;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.RdmaException;
import java.io.ByteArrayOutputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/** Plays a client's bytes to the commands' handshakes. The device is simulated, so no address in them is ever tried. */
final class Handshakes {
    static final QpAddress CLIENT = QpAddress.of(0, Addresses.gid(Addresses.host("192.0.2.2")), 0x11, 0x123456);
    static final PerftestDest KEYS = new PerftestDest(CLIENT, 128, 0x2f6, 0x7f0d53134000L);

    private Handshakes() {}

    private record Scripted(SideChannel channel, Device device) implements Rendezvous {
        @Override
        public void part() {}
    }

    /** Clients that get to the end of {@link #play}. */
    static List<byte[]> validClients() {
        byte[] record = AddressRecord.encode(CLIENT);
        return List.of(
                client("6.06", KEYS.toText(), 0),
                client("6.06", KEYS.toBinary(PerftestDest.BINARY_LENGTH), 0),
                client("6.29", KEYS.toBinary(PerftestDest.LONG_BINARY_LENGTH), 0),
                client("6.06\0jrxe", KEYS.toText(), 2),
                join(record, AddressRecord.encode(QpAddress.of(0, new byte[16], 0, 0))),
                ByteBuffer.allocate(Descriptor.LENGTH).putInt(12, 64).array());
    }

    /** All that the client of ib_read_bw says. */
    static byte[] client(String version, byte[] keys, int votes) {
        byte[] opening =
                join(Arrays.copyOf(version.getBytes(ISO_8859_1), 16), new byte[] {0, 0, 16, 0, 0, 0, 0, 64, '3', 0});
        byte[] warmUp = Arrays.copyOf(new byte[] {0, 0, 0, 0, 0, 0, 0, 3}, votes * Long.BYTES);
        return join(opening, keys, keys, keys, warmUp, keys, new byte[40], keys);
    }

    /** Returns how many of the handshakes took the bytes. Throws only what the user would see as a stack trace. */
    static int play(byte[] bytes) throws InterruptedException {
        return accepts(() -> serve(new Script(bytes), false))
                + accepts(() -> serve(new Script(bytes), true))
                + accepts(() -> AddressRecord.readTable(new Script(bytes), 1, 2))
                + accepts(() -> Descriptor.decode(ByteBuffer.wrap(bytes), bytes.length, 64));
    }

    /** Runs the server of ib_read_bw, and returns its output. */
    static String serve(Script client, boolean binary) throws InterruptedException {
        PerftestOptions options = new PerftestOptions(Verb.READ, false);
        options.cmExchange = binary;
        options.size = 64;
        StringWriter output = new StringWriter();
        PrintWriter console = new PrintWriter(output);
        try (SimulatedNetwork network = SimulatedNetwork.create(1)) {
            Device device = network.newHost("192.0.2.1").openDevice(Addresses.host("192.0.2.1"));
            new Benchmark(options, new Scripted(client, device), new Report(options, console, console)).run();
        }
        return output.toString();
    }

    private interface Handshake {
        void run() throws InterruptedException;
    }

    private static int accepts(Handshake handshake) throws InterruptedException {
        try {
            handshake.run();
            return 1;
        } catch (Failure | RdmaException e) {
            return 0;
        }
    }

    private static byte[] join(byte[]... parts) {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        Arrays.stream(parts).forEach(all::writeBytes);
        return all.toByteArray();
    }
}
