package io.jrxe.tools.common;

import io.jrxe.verbs.DeviceOptions;
import java.nio.file.Path;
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
            paramLabel = "PORT",
            description = "The local UDP port; 0 takes a free one. Linux and NICs need the default, 4791.")
    @Nullable
    Integer udpPort;

    @Option(
            names = "--server-udp-port",
            paramLabel = "PORT",
            description = "The server's --udp-port, for a client that connects through rdma_cm (default 4791).")
    int serverUdpPort = QpAddress.ROCE_PORT;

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

    DeviceOptions toOptions() {
        int port = udpPort == null ? QpAddress.ROCE_PORT : udpPort;
        Failure.requireRange("--udp-port", port, 0, MAX_PORT);
        Failure.requireRange("--server-udp-port", serverUdpPort, 1, MAX_PORT);
        return DeviceOptions.builder().udpPort(port).socketBuffer(socketBuffer).build();
    }
}
