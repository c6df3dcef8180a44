package io.jrxe.tools.differential;

import io.jrxe.tools.Pcap;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** The headers of a RoCE packet over IPv4, read with none of the product's code. */
record CapturedPacket(int opcode, int psn, boolean isEmptyWrite) {
    private static final int SOURCE_AT = 12;
    private static final int BTH_AT = 28;
    private static final int PSN_AT = BTH_AT + 8;
    private static final int DMA_LENGTH_AT = BTH_AT + 24;
    private static final int WRITE_ONLY = 0x0a;
    private static final int WRITE_ONLY_WITH_IMMEDIATE = 0x0b;

    /** What one host sent, in the order of the file. */
    static List<CapturedPacket> from(InetAddress source, Path file) throws IOException {
        return Pcap.packets(file).stream()
                .filter(ip -> Arrays.equals(ip, SOURCE_AT, SOURCE_AT + 4, source.getAddress(), 0, 4))
                .map(ip -> parse(ByteBuffer.wrap(ip)))
                .toList();
    }

    /** The operation whose data this carries, in an {@link Agent}'s words; empty if it carries none. */
    String carries() {
        return opcode <= 0x05 ? "send" : opcode <= 0x0b ? "write" : opcode >= 0x0d && opcode <= 0x10 ? "read" : "";
    }

    /** PSNs have 24 bits, and wrap. */
    boolean precedes(CapturedPacket other) {
        return (psn - other.psn) << 8 < 0;
    }

    private static CapturedPacket parse(ByteBuffer ip) {
        int opcode = ip.get(BTH_AT) & 0xff;
        boolean writeOnly = opcode == WRITE_ONLY || opcode == WRITE_ONLY_WITH_IMMEDIATE;
        return new CapturedPacket(opcode, ip.getInt(PSN_AT) & 0xffffff, writeOnly && ip.getInt(DMA_LENGTH_AT) == 0);
    }
}
