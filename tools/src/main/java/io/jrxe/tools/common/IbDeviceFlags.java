package io.jrxe.tools.common;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How the programs of libibverbs and perftest choose a device and its port. */
public final class IbDeviceFlags {
    @Option(
            names = {"-d", "--ib-dev"},
            paramLabel = "NAME",
            description = "As --device; a name such as rxe0 is ignored.")
    @Nullable
    String name;

    @Option(
            names = {"-i", "--ib-port"},
            paramLabel = "N",
            description = "Ignored: a device has one port.")
    int port;

    public void applyTo(Host host) {
        if (name != null && Addresses.namesDevice(name)) {
            host.preferDevice(name);
        }
    }
}
