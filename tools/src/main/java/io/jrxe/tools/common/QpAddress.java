package io.jrxe.tools.common;

import java.net.InetAddress;
import java.net.InetSocketAddress;

/**
 * What one end tells the other about a queue pair. The Linux programs' records have a LID, which is 0 on RoCE; a jrxe
 * device that is not on UDP port 4791 puts its port there.
 */
public record QpAddress(InetSocketAddress device, int qpNumber, int psn) {
    public static final int ROCE_PORT = 4791;
    public static final int MAX_24_BITS = 0xffffff;

    /** From the fields of a peer's record. */
    public static QpAddress of(int lid, byte[] gid, int qpNumber, int psn) {
        if ((lid & ~0xffff) != 0 || ((qpNumber | psn) & ~MAX_24_BITS) != 0) {
            throw new Failure("the peer sent a LID, QP number or PSN that is out of range");
        }
        return new QpAddress(new InetSocketAddress(Addresses.of(gid), lid == 0 ? ROCE_PORT : lid), qpNumber, psn);
    }

    public int lid() {
        return device.getPort() == ROCE_PORT ? 0 : device.getPort();
    }

    public InetAddress ip() {
        return device.getAddress();
    }

    public byte[] gid() {
        return Addresses.gid(ip());
    }
}
