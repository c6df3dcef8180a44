package io.jrxe.tools.pingpong;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.QpAddress;
import io.jrxe.tools.common.SideChannel;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A queue pair's address as the ping-pong programs send it: {@code LID:QPN:PSN:GID} in hex, and a NUL. */
public final class AddressRecord {
    public static final int LENGTH = 52;

    private static final String FORMAT = "%04x:%06x:%06x:%s\0";
    private static final Pattern FORM =
            Pattern.compile("(\\p{XDigit}{4}):(\\p{XDigit}{6}):(\\p{XDigit}{6}):(\\p{XDigit}{32})\0");
    private static final QpAddress UNUSED = QpAddress.of(0, new byte[16], 0, 0);

    private AddressRecord() {}

    public static byte[] encode(QpAddress address) {
        return FORMAT.formatted(
                        address.lid(),
                        address.qpNumber(),
                        address.psn(),
                        HexFormat.of().formatHex(address.gid()))
                .getBytes(ISO_8859_1);
    }

    public static QpAddress decode(byte[] record) {
        Matcher fields = FORM.matcher(new String(record, ISO_8859_1));
        if (!fields.matches()) {
            throw new Failure("the peer sent no ping-pong address record; does it run the same program?");
        }
        return QpAddress.of(
                HexFormat.fromHexDigits(fields.group(1)),
                HexFormat.of().parseHex(fields.group(4)),
                HexFormat.fromHexDigits(fields.group(2)),
                HexFormat.fromHexDigits(fields.group(3)));
    }

    /** Sends so many records. ibv_srq_pingpong's table has a fixed length, and zeros where it has no queue pair. */
    static void writeTable(SideChannel channel, List<QpAddress> addresses, int records) throws InterruptedException {
        for (int i = 0; i < records; i++) {
            channel.write(encode(i < addresses.size() ? addresses.get(i) : UNUSED));
        }
    }

    /** Reads so many records, and returns those in use. The first one's device serves for all. */
    public static List<QpAddress> readTable(SideChannel channel, int used, int records) throws InterruptedException {
        List<QpAddress> table = new ArrayList<>();
        for (int i = 0; i < records; i++) {
            QpAddress address = decode(channel.read(LENGTH));
            if (address.qpNumber() != 0) {
                InetSocketAddress device = (table.isEmpty() ? address : table.get(0)).device();
                table.add(new QpAddress(device, address.qpNumber(), address.psn()));
            }
        }
        if (table.size() != used) {
            throw new Failure(channel.name() + " has " + table.size() + " queue pairs and we have " + used);
        }
        return table;
    }
}
