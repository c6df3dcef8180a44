package io.jrxe.internal.spi;

import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.verbs.Mtu;
import java.io.IOException;

/** The host refused a packet for its size ({@code EMSGSIZE}). The message has the remedy, for the user to read. */
public final class PacketTooLargeException extends IOException {
    private static final long serialVersionUID = 1;

    /** False if the route's MTU does not bear it out, as when the error is that of an earlier packet. */
    public final boolean exceedsRoute;

    /** Both sizes count the IP header. The route's may be {@link Link#UNKNOWN_MTU}. */
    public PacketTooLargeException(int ipLength, int routeMtu) {
        super("Message too long: an IP packet of " + ipLength + " bytes exceeds the route's MTU"
                + (routeMtu < ipLength ? " of " + routeMtu : "") + ", so " + remedy(ipLength, routeMtu));
        exceedsRoute = routeMtu < ipLength;
    }

    private static String remedy(int ipLength, int routeMtu) {
        Mtu fits = PacketLayout.largestMtu(Math.min(routeMtu, ipLength - 1), Mtu.MTU_4096);
        String raise = "raise the MTU of every link on the path";
        if (fits.bytes() + PacketLayout.HEADER_ROOM > routeMtu) {
            return raise;
        }
        return "use a path MTU of at most " + fits.bytes()
                + " at both ends (DeviceOptions.maxMtu, or a command's -m), or " + raise;
    }
}
