package io.jrxe.tools.perftest;

import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.Host;
import io.jrxe.tools.common.TcpMeeting;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** perftest's options that choose the addresses of the set-up and of the data. */
final class AddressOptions {
    @Option(names = "--ipv6", description = "Send the data over IPv6, from the interface that the set-up uses.")
    boolean ipv6Data;

    @Option(names = "--ipv6-addr", description = "Set up over IPv6. Without --ipv6, -x or -R, the data stays on IPv4.")
    boolean ipv6SetUp;

    @Option(names = "--bind_source_ip", paramLabel = "ADDRESS", description = "The local address of the set-up.")
    @Nullable
    String setUpSource;

    @Option(names = "--source_ip", paramLabel = "ADDRESS", description = "As --device.")
    @Nullable
    String dataSource;

    @Option(
            names = {"-x", "--gid-index"},
            paramLabel = "N",
            description = "The data takes the address of the set-up, whatever the number.")
    @Nullable
    Integer gidIndex;

    @Option(names = "--force-link", paramLabel = "TYPE", description = "Ethernet.")
    String link = "Ethernet";

    @Option(names = "--pkey_index", paramLabel = "N", description = "0, the default partition.")
    int partition;

    void applyTo(Host host, boolean overCm) {
        if (!link.equalsIgnoreCase("Ethernet")) {
            throw Failure.misuse("--force-link=" + link + " is not supported: RoCE runs on Ethernet");
        }
        Failure.requireRange("--pkey_index", partition, 0, 0);
        host.preferDevice(dataSource);
        if (overCm) {
            host.preferDevice(setUpSource);
        }
        if (ipv6SetUp) {
            host.preferIpv6();
        }
    }

    /** Linux's perftest takes an IPv4 GID unless it is told otherwise, however the ends have met. */
    TcpMeeting.Wishes wishes(Host host) {
        Boolean ipv6 = ipv6Data ? Boolean.TRUE : (ipv6SetUp && gidIndex == null) ? Boolean.FALSE : null;
        return new TcpMeeting.Wishes(setUpSource == null ? null : host.resolve(setUpSource), ipv6);
    }
}
