package io.jrxe.internal.link.epoll;

import io.jrxe.internal.spi.PacketTooLargeException;
import io.jrxe.internal.wire.IpHeader;
import io.jrxe.internal.wire.UdpAddress;
import java.io.IOException;
import java.net.InetAddress;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.ToIntFunction;

/** How many segments the kernel takes in a batch. It says so only by refusing one, so this reads its refusals. */
final class BatchLimit {
    private static final int MAX_SEGMENTS = 128;
    private static final int OLDER_MAX_SEGMENTS = 64;
    private static final int MAX_UNSEGMENTED_HOSTS = 1024;

    private final ToIntFunction<UdpAddress> routeMtu;
    /** The hosts whose route cannot segment, as through IPsec or without checksum offload. The oldest is forgotten. */
    private final Set<InetAddress> unsegmented = new LinkedHashSet<>();

    private int maxSegments;

    BatchLimit(boolean gso, ToIntFunction<UdpAddress> routeMtu) {
        this.routeMtu = routeMtu;
        maxSegments = gso ? MAX_SEGMENTS : 1;
    }

    int maxSegments(UdpAddress to) {
        return !unsegmented.isEmpty() && unsegmented.contains(to.address()) ? 1 : maxSegments;
    }

    /** Lowers the limit if the batch was the reason for a failed send. Returns the failure, as users should see it. */
    IOException refused(IOException failure, int length, int size, UdpAddress to) {
        int headers = IpHeader.length(to) + IpHeader.UDP_LENGTH;
        boolean invalidBatch = length > size && LinuxSockets.isInvalid(failure);
        if (invalidBatch || LinuxSockets.isTooLong(failure)) {
            // Older kernels call a batch invalid whose segments exceed the MTU, too.
            int ipLength = headers + Math.min(length, size);
            int mtu = routeMtu.applyAsInt(to);
            if (!invalidBatch || ipLength > mtu) {
                return new PacketTooLargeException(ipLength, mtu);
            }
        }
        if (length > size && LinuxSockets.isGsoRefused(failure)) {
            if (unsegmented.add(to.address()) && unsegmented.size() > MAX_UNSEGMENTED_HOSTS) {
                unsegmented.remove(unsegmented.iterator().next());
            }
        } else if (invalidBatch && length > OLDER_MAX_SEGMENTS * size) {
            maxSegments = OLDER_MAX_SEGMENTS;
        } else if (invalidBatch && headers + length > OLDER_MAX_SEGMENTS * size) {
            // Up to Linux 5.15.0 the headers count too. They cost one segment, or more if segments are as short as
            // ACKs.
            maxSegments = (OLDER_MAX_SEGMENTS * size - headers) / size;
        }
        return failure;
    }
}
