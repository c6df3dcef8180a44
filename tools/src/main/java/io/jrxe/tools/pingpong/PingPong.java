package io.jrxe.tools.pingpong;

import io.jrxe.tools.common.Addresses;
import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.Host;
import io.jrxe.tools.common.IbDeviceFlags;
import io.jrxe.tools.common.ManualQpSetup;
import io.jrxe.tools.common.OtherOptions;
import io.jrxe.tools.common.Peer;
import io.jrxe.tools.common.QpAddress;
import io.jrxe.tools.common.Routes;
import io.jrxe.tools.common.Size;
import io.jrxe.tools.common.TcpChannel;
import io.jrxe.tools.common.TcpMeeting;
import io.jrxe.tools.common.Tool;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.QpType;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** ibv_rc_pingpong and its three relatives. */
public class PingPong extends Tool {
    private static final int SRQ_TABLE = 256;

    private final QpType type;

    @Parameters(
            arity = "0..1",
            paramLabel = "SERVER",
            description = "The server to connect to. Without it, be the server.")
    @Nullable
    String server;

    @Option(
            names = {"-p", "--port"},
            paramLabel = "PORT",
            description = "The TCP port (default 18515).")
    int port = 18515;

    @Option(
            names = {"-s", "--size"},
            paramLabel = "BYTES",
            converter = Size.Strtol.class,
            description = "The size of a message (default ${DEFAULT-VALUE}).")
    int size;

    @Option(
            names = {"-n", "--iters"},
            paramLabel = "COUNT",
            description = "How many exchanges (default 1000).")
    int iterations = 1000;

    @Option(
            names = {"-r", "--rx-depth"},
            paramLabel = "COUNT",
            description = "How many receives to keep posted (default 500).")
    int receiveDepth = 500;

    @Option(
            names = {"-e", "--events"},
            description = "Sleep on completion events instead of polling.")
    boolean events;

    @Option(
            names = {"-c", "--chk"},
            description = "Check the buffer that the server received; give it to both ends.")
    boolean check;

    @Mixin
    private IbDeviceFlags ibDevice = new IbDeviceFlags();

    private PingPong(QpType type, int size) {
        this.type = type;
        this.size = size;
    }

    public static Tool rc() {
        return new Connected(QpType.RC);
    }

    public static Tool uc() {
        return new Connected(QpType.UC);
    }

    public static Tool ud() {
        return new PingPong(QpType.UD, 1024);
    }

    public static Tool srq() {
        return new SharedQueue();
    }

    /** The path MTU, once it is known that the device can carry the messages. */
    Mtu pathMtu(Device device) {
        Mtu active = device.queryPort().activeMtu();
        ManualQpSetup.requireFits("-s", size, active);
        return active;
    }

    /** How many queue pairs share one receive queue; 0 for one queue pair that has its own. */
    int sharers() {
        return 0;
    }

    void checkOptions() {
        Failure.requireRange("-n", iterations, 1, Integer.MAX_VALUE);
        Failure.requireRange("-r", receiveDepth, Math.max(1, sharers()), 1 << 20);
    }

    @Override
    protected final boolean readsOctal() {
        return true;
    }

    @Override
    protected final OtherOptions otherOptions() {
        return new OtherOptions()
                .ignore("a device has one GID, and RoCE no service levels", "-g= --gid-idx= -l= --sl=")
                .ignore("memory is never pinned", "-o --odp -O --iodp -P --prefetch -U --allow-cc-unprotected")
                .ignore("there is one way to post", "-N --new_send")
                .refuse("it needs a NIC's clock or memory", "-t --ts -j --dm");
    }

    @Override
    protected final void run(Host host) throws InterruptedException {
        checkOptions();
        ibDevice.applyTo(host);
        TcpMeeting meeting = TcpMeeting.hold(
                host, server, port, TcpMeeting.Wishes.NONE, () -> host.note("listening on TCP port " + port));
        ManualQpSetup qpSetup = new ManualQpSetup(
                pathMtu(meeting.device()),
                ManualQpSetup.DEFAULT_TIMEOUT,
                ManualQpSetup.MAX_RETRIES,
                0,
                ManualQpSetup.DEFAULT_HOP_LIMIT);
        Peer peer = Peer.unwatched(Addresses.text(meeting.channel().remoteAddress()));
        PingPongLoop loop = new PingPongLoop(meeting.device(), peer, type, sharers(), size, receiveDepth, events);
        if (check && server != null) {
            loop.markPages();
        }
        connect(host, loop, meeting, qpSetup);

        long startNs = System.nanoTime();
        loop.play(iterations, server != null);
        double seconds = (System.nanoTime() - startNs) / 1e9;
        long bytes = 2L * size * iterations;
        say("%d bytes in %.2f seconds = %.2f Mbit/sec", bytes, seconds, bytes * 8 / seconds / 1e6);
        say("%d iters in %.2f seconds = %.2f usec/iter", iterations, seconds, seconds * 1e6 / iterations);
        loop.linger();
        if (check && server == null) {
            loop.checkPages();
        }
    }

    private void connect(Host host, PingPongLoop loop, TcpMeeting meeting, ManualQpSetup qpSetup)
            throws InterruptedException {
        TcpChannel channel = meeting.channel();
        List<QpAddress> local = loop.addresses();
        int records = sharers() == 0 ? 1 : SRQ_TABLE;
        local.forEach(address -> print("local address: ", address));
        if (server != null) {
            AddressRecord.writeTable(channel, local, records);
        }
        List<QpAddress> remote = AddressRecord.readTable(channel, local.size(), records);
        loop.connect(qpSetup, remote);
        if (type != QpType.UD) {
            // The records have no MTU, so the two ends cannot agree on a smaller one.
            Routes.check(qpSetup.mtu(), meeting.device(), remote.get(0).ip(), host::note);
        }
        if (server == null) {
            AddressRecord.writeTable(channel, local, records);
            channel.read(TcpChannel.done().length);
        } else {
            channel.write(TcpChannel.done());
        }
        remote.forEach(address -> print("remote address:", address));
    }

    private void print(String label, QpAddress address) {
        say(
                "  %s LID 0x%04x, QPN 0x%06x, PSN 0x%06x, GID %s",
                label, address.lid(), address.qpNumber(), address.psn(), Addresses.gidText(address.ip()));
    }

    static class Connected extends PingPong {
        @Option(
                names = {"-m", "--mtu"},
                paramLabel = "BYTES",
                converter = Size.Strtol.class,
                description = "The path MTU (default 1024).")
        int mtu = 1024;

        Connected(QpType type) {
            super(type, 4096);
        }

        @Override
        void checkOptions() {
            super.checkOptions();
            ManualQpSetup.mtuOf(mtu);
        }

        @Override
        Mtu pathMtu(Device device) {
            return ManualQpSetup.requireCarried(ManualQpSetup.mtuOf(mtu), device);
        }
    }

    private static final class SharedQueue extends Connected {
        @Option(
                names = {"-q", "--num-qp"},
                paramLabel = "COUNT",
                description = "How many queue pairs (default 16).")
        int queuePairs = 16;

        SharedQueue() {
            super(QpType.RC);
        }

        @Override
        void checkOptions() {
            Failure.requireRange("-q", queuePairs, 1, SRQ_TABLE - 1);
            super.checkOptions();
        }

        @Override
        int sharers() {
            return queuePairs;
        }
    }
}
