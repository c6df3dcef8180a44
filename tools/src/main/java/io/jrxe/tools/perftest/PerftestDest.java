package io.jrxe.tools.perftest;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.QpAddress;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What perftest tells its peer about one queue pair and its buffer: as text over TCP, in binary over rdma_cm.
 *
 * @param readSlots how many READs and atomics the sender answers at a time
 */
public record PerftestDest(QpAddress qp, int readSlots, int key, long address) {
    public static final int TEXT_LENGTH = 108;
    public static final int BINARY_LENGTH = 56;
    /** From version 6.29 on, a second address comes before the GID. It is for a test that we do not have. */
    public static final int LONG_BINARY_LENGTH = 64;

    private static final int GID_FROM_END = 24;
    private static final HexFormat GID = HexFormat.ofDelimiter(":");
    private static final Pattern TEXT = Pattern.compile(
            "(#{4}):(#{4}):(#{6}):(#{6}):(#{8}):(#{16}):(#{2}(?::#{2}){15}):#{8}:\0".replace("#", "\\p{XDigit}"));

    public byte[] toText() {
        return "%04x:%04x:%06x:%06x:%08x:%016x:%s:00000000:\0"
                .formatted(qp.lid(), readSlots, qp.qpNumber(), qp.psn(), key, address, GID.formatHex(qp.gid()))
                .getBytes(ISO_8859_1);
    }

    public static PerftestDest fromText(byte[] record) {
        Matcher fields = TEXT.matcher(new String(record, ISO_8859_1));
        if (!fields.matches()) {
            throw outOfStep();
        }
        return new PerftestDest(
                QpAddress.of(hex(fields, 1), GID.parseHex(fields.group(7)), hex(fields, 3), hex(fields, 4)),
                hex(fields, 2),
                hex(fields, 5),
                HexFormat.fromHexDigitsToLong(fields.group(6)));
    }

    public byte[] toBinary(int length) {
        return ByteBuffer.allocate(length)
                .putInt(qp.lid())
                .putInt(readSlots)
                .putInt(qp.qpNumber())
                .putInt(qp.psn())
                .putInt(key)
                .putInt(0)
                .putLong(address)
                .put(length - GID_FROM_END, qp.gid())
                .array();
    }

    public static PerftestDest fromBinary(byte[] record) {
        if (record.length != BINARY_LENGTH && record.length != LONG_BINARY_LENGTH) {
            throw outOfStep();
        }
        ByteBuffer fields = ByteBuffer.wrap(record);
        byte[] gid = new byte[16];
        fields.get(record.length - GID_FROM_END, gid);
        return new PerftestDest(
                QpAddress.of(fields.getInt(0), gid, fields.getInt(8), fields.getInt(12)),
                fields.getInt(4),
                fields.getInt(16),
                fields.getLong(24));
    }

    static Failure outOfStep() {
        return new Failure("the peer's perftest is out of step; give both ends the same program and options");
    }

    private static int hex(Matcher fields, int group) {
        return HexFormat.fromHexDigits(fields.group(group));
    }
}
