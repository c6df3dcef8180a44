package io.jrxe.internal.host;

import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/**
 * Finds the interface behind the label of an IPv4 address on Linux. Unless a label is an interface's name, a colon and
 * more, the JDK takes it for an interface, of which the kernel then knows nothing.
 */
final class AddressLabels {
    /** Every interface is in this group already, and joining it sends nothing. */
    private static final byte[] ALL_HOSTS = {(byte) 224, 0, 0, 1};

    private static final int ETHERNET_MTU = 1500;

    private AddressLabels() {}

    static boolean isLabel(NetworkInterface listed) {
        return listed.getIndex() < 0;
    }

    /** The address is there, so what cannot be found out is guessed: a port that is wrongly down is of no use. */
    static NetdevState netdevOf(NetworkInterface label, InetAddress address) {
        String name = label.getName();
        int index = 0;
        try {
            index = indexOf(label, address);
            NetworkInterface listed = NetworkInterface.getByIndex(index);
            if (listed != null) {
                return SystemHostNetwork.stateOf(listed);
            }
            // The JDK omits an interface that has only labelled addresses.
            name = column(read("/proc/net/igmp"), 0, Integer.toString(index), 1).replace(":", "");
            String sysfs = "/sys/class/net/" + name;
            if (number(sysfs + "/ifindex") == index) { // or else /sys shows another network namespace
                boolean up = List.of("up", "unknown").containsAll(read(sysfs + "/operstate"));
                return new NetdevState(name, index, number(sysfs + "/mtu"), up, true);
            }
        } catch (IOException | NumberFormatException | UnsupportedOperationException cannotTell) {
            // Guess the rest.
        }
        return new NetdevState(name, index, ETHERNET_MTU, true, true);
    }

    /** The JDK joins a group by address, and the kernel lists the join's source filter by interface. */
    private static int indexOf(NetworkInterface label, InetAddress address) throws IOException {
        try (DatagramChannel socket = DatagramChannel.open(StandardProtocolFamily.INET)) {
            socket.join(InetAddress.getByAddress(ALL_HOSTS), label, address);
            String source = String.format(
                    Locale.ROOT, "0x%08x", ByteBuffer.wrap(address.getAddress()).getInt());
            return Integer.parseInt(column(read("/proc/net/mcfilter"), 3, source, 0));
        }
    }

    /** A field of the first row that has the key in another. */
    private static String column(List<String> table, int keyColumn, String key, int wanted) throws IOException {
        for (String row : table) {
            String[] fields = row.strip().split("\\s+", -1);
            if (fields.length > Math.max(keyColumn, wanted) && fields[keyColumn].equals(key)) {
                return fields[wanted];
            }
        }
        throw new IOException("no row for " + key);
    }

    private static int number(String file) throws IOException {
        return Integer.parseInt(String.join("", read(file)));
    }

    private static List<String> read(String file) throws IOException {
        return Files.readAllLines(Path.of(file), StandardCharsets.ISO_8859_1);
    }
}
