package io.jrxe.tools.common;

import io.jrxe.verbs.DeviceOptions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that every command has beyond those of its Linux namesake. */
final class DeviceFlags {
    static final int MAX_PORT = 65535;

    @Option(names = "--device", paramLabel = "ADDRESS", description = "The local IP address, host name or interface.")
    @Nullable
    String device;

    @Option(
            names = "--udp-port",
            converter = Numbers.Decimal.class,
            paramLabel = "PORT",
            description = "The local UDP port; 0 takes a free one. Linux and NICs need the default, 4791.")
    @Nullable
    Integer udpPort;

    @Option(
            names = "--server-udp-port",
            converter = Numbers.Decimal.class,
            paramLabel = "PORT",
            description = "The server's --udp-port, for a client that connects through rdma_cm.")
    int serverUdpPort = QpAddress.ROCE_PORT;

    @Option(
            names = "--standard-only",
            description = "Speak standard RoCE alone, and open no UDP port for a listener or a connection.")
    boolean standardOnly;

    @Option(
            names = "--socket-buffer",
            paramLabel = "BYTES",
            converter = Size.class,
            description = "The socket receive buffer to ask for (default 4M).")
    int socketBuffer = DeviceOptions.defaults().socketBuffer();

    @Option(names = "--pcap", paramLabel = "FILE", description = "Write the packets to a file that Wireshark opens.")
    @Nullable
    Path pcap;

    @Option(names = "--stats", description = "Print the device's counters at the end.")
    boolean stats;

    @Option(
            names = "--fault",
            paramLabel = "RULE",
            converter = FaultFlag.Reader.class,
            description =
                    "Spoil a packet: drop, duplicate, damage or delay=TIME; then, after commas, out (default) or in,"
                            + " psn=N, opcode=N, qp=N, and nth=N or every=N. As in drop,nth=5. It may be repeated.")
    List<FaultFlag> faults = new ArrayList<>();

    @Option(names = "--no-gso", description = "Send one packet for each system call.")
    boolean noGso;

    @Option(names = "--no-gro", description = "Receive one packet for each system call.")
    boolean noGro;

    @Option(names = "--no-probes", description = "Resend nothing before a NAK or the ACK timeout.")
    boolean noProbes;

    @Option(names = "--no-split-reads", description = "Ask for each READ in one request, however long.")
    boolean noSplitReads;

    @Option(names = "--go-back-n", description = "Keep no packet that comes early, as the standard has it.")
    boolean goBackN;

    @Option(names = "--icrc", paramLabel = "CHECK", description = "strict (default), relaxed or off.")
    DeviceOptions.IcrcCheck icrc = DeviceOptions.IcrcCheck.STRICT;

    DeviceOptions toOptions() {
        int port = udpPort == null ? QpAddress.ROCE_PORT : udpPort;
        Failure.requireRange("--udp-port", port, 0, MAX_PORT);
        Failure.requireRange("--server-udp-port", serverUdpPort, 1, MAX_PORT);
        try {
            return DeviceOptions.builder()
                    .udpPort(port)
                    .standardOnly(standardOnly)
                    .socketBuffer(socketBuffer)
                    .gso(!noGso)
                    .gro(!noGro)
                    .probes(!noProbes)
                    .splitReads(!noSplitReads)
                    .selectiveRecovery(!goBackN)
                    .icrcCheck(icrc)
                    .build();
        } catch (IllegalArgumentException e) {
            throw Failure.misuse(String.valueOf(e.getMessage()));
        }
    }
}
