package io.jrxe.tools;

import io.jrxe.tools.common.Addresses;
import io.jrxe.tools.common.Subcommand;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.Arrays;
import java.util.HexFormat;

/** ibv_devices: each address can be a device. As with rxe, its GUID is made of its interface's MAC address. */
final class DeviceList extends Subcommand {
    @Override
    public void execute() {
        say("    %-16s\t   node GUID", "device");
        say("    %-16s\t----------------", "------");
        for (InetAddress address : Addresses.ofThisHost()) {
            say("    %-16s\t%s", Addresses.text(address), guidOf(address));
        }
    }

    /** The modified EUI-64. */
    private static String guidOf(InetAddress address) {
        byte[] mac;
        try {
            NetworkInterface owner = NetworkInterface.getByInetAddress(address);
            mac = owner == null ? null : owner.getHardwareAddress();
        } catch (SocketException e) {
            mac = null; // an address's label, which the JDK takes for an interface
        }
        mac = mac == null ? new byte[6] : Arrays.copyOf(mac, 6);
        mac[0] ^= 2;
        return HexFormat.of().formatHex(mac, 0, 3) + "fffe" + HexFormat.of().formatHex(mac, 3, 6);
    }
}
