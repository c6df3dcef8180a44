package io.jrxe.internal.mad;

import static io.jrxe.internal.mad.Fields.GID_BYTES;

import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The addresses that rdma_cm puts before the user's private data in a REQ or SIDR_REQ. */
public record CmaHeader(InetSocketAddress source, InetAddress destination) {
    public static final int BYTES = 36;

    private static final int SOURCE = 4;
    private static final int DESTINATION = 20;

    /** Returns null if the header's version or IP version is unknown. */
    public static @Nullable CmaHeader parse(Bytes privateData) {
        ByteBuffer header = ByteBuffer.wrap(privateData.toArray());
        int ipVersion = Fields.bits(header, 1, 4, 4);
        if (header.get(0) != 0 || (ipVersion != 4 && ipVersion != 6)) {
            return null;
        }
        int length = ipVersion == 4 ? 4 : GID_BYTES;
        int skip = GID_BYTES - length;
        return new CmaHeader(
                new InetSocketAddress(Fields.address(header, SOURCE + skip, length), Fields.u16(header, 2)),
                Fields.address(header, DESTINATION + skip, length));
    }

    public Bytes followedBy(Bytes userData) {
        ByteBuffer all = ByteBuffer.allocate(BYTES + userData.length());
        Fields.putBits(all, 1, 4, 4, destination instanceof Inet4Address ? 4 : 6);
        all.putShort(2, (short) source.getPort());
        Fields.putAddress(all, SOURCE, source.getAddress());
        Fields.putAddress(all, DESTINATION, destination);
        userData.write(all, BYTES, userData.length());
        return Bytes.of(all.array());
    }
}
