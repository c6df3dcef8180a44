package io.jrxe.tools;

import io.jrxe.tools.common.Addresses;
import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.Host;
import io.jrxe.tools.common.IbDeviceFlags;
import io.jrxe.tools.common.Tool;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.DeviceLimits;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.PortInfo;
import io.jrxe.verbs.RdmaException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** ibv_devinfo: opens a device on each address, and tells what it got. */
final class DevInfo extends Tool {
    @Mixin
    private IbDeviceFlags ibDevice = new IbDeviceFlags();

    @Option(
            names = {"-l", "--list"},
            description = "Print only the addresses.")
    boolean list;

    @Option(
            names = {"-v", "--verbose"},
            description = "Print the limits too.")
    boolean verbose;

    @Override
    protected void run(Host host) {
        ibDevice.applyTo(host);
        InetAddress chosen = host.chosenAddress(null);
        List<InetAddress> addresses = chosen == null ? Addresses.ofThisHost() : List.of(chosen);
        List<Device> devices = new ArrayList<>();
        for (InetAddress address : addresses) {
            try {
                devices.add(host.openOnAnyPort(address));
            } catch (RdmaException e) {
                if (chosen != null || e.reason() == RdmaException.Reason.UNSUPPORTED) {
                    throw e;
                }
                host.note("not usable: " + e.getMessage());
            }
        }
        if (devices.isEmpty()) {
            throw new Failure("this host has no usable address; bring an interface up");
        }
        if (list) {
            say("%d HCA%s found:", devices.size(), devices.size() == 1 ? "" : "s");
            devices.forEach(
                    device -> say("\t%s", Addresses.text(device.address().getAddress())));
        } else {
            devices.forEach(
                    device -> describe(device, host.rxe().deviceOptions().udpPort()));
        }
    }

    private void describe(Device device, int wantedPort) {
        PortInfo port = device.queryPort();
        InetAddress address = device.address().getAddress();
        boolean portTaken = wantedPort != 0 && device.address().getPort() != wantedPort;
        say("hca_id:\t%s", Addresses.text(address));
        field(1, "transport", "InfiniBand (0)");
        field(1, "interface", port.interfaceName());
        field(
                1,
                "udp_port",
                portTaken ? wantedPort + " (taken)" : device.address().getPort());
        field(1, "socket", device.options().link().name().toLowerCase(Locale.ROOT));
        field(1, "gso", port.gso() ? "on" : "off");
        field(1, "gro", port.gro() ? "on" : "off");
        field(1, "socket_buffer", port.socketBuffer());
        if (verbose) {
            describe(device.limits());
        }
        field(1, "phys_port_cnt", 1);
        say("\t\tport:\t1");
        field(3, "state", port.isActive() ? "PORT_ACTIVE (4)" : "PORT_DOWN (1)");
        field(3, "max_mtu", text(device.options().maxMtu()));
        field(3, "active_mtu", text(port.activeMtu()));
        field(3, "link_mtu", port.linkMtu());
        field(3, "link_layer", "Ethernet");
        field(3, "GID[  0]", Addresses.gidText(address) + ", RoCE v2");
        if (portTaken) {
            say(
                    "\tadvice:\tUDP port %d is taken, by another jrxe or by the kernel's rxe. Stop that, or use --udp-port"
                            + " towards other jrxe programs.",
                    wantedPort);
        }
        port.advice().forEach(advice -> say("\tadvice:\t%s", advice));
        say("");
    }

    private void describe(DeviceLimits limits) {
        field(1, "max_qp", limits.maxQueuePairs());
        field(1, "max_qp_wr", limits.maxQueueDepth());
        field(1, "max_sge", limits.maxSges());
        field(1, "max_cqe", limits.maxCompletions());
        field(1, "max_mr", limits.maxKeys());
        field(1, "max_qp_rd_atom", limits.maxReads());
        field(1, "max_inline_data", limits.maxInline());
        field(1, "max_mcast_grp", limits.maxMulticastGroups());
        field(1, "max_msg_sz", limits.maxMessageSize());
    }

    /** Tabs bring every value to column 40, or to 48 within the port. */
    private void field(int indent, String name, Object value) {
        int tabs = (indent == 1 ? 4 : 3) - (name.length() + 1) / 8;
        say("%s%s:%s%s", "\t".repeat(indent), name, "\t".repeat(tabs), value);
    }

    private static String text(Mtu mtu) {
        return mtu.bytes() + " (" + mtu.code() + ")";
    }
}
