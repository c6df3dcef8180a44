package io.jrxe.tools.common;

import java.io.IOException;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** IP addresses as people type and read them, and as GIDs. */
public final class Addresses {
    private static final int GID_BYTES = 16;
    static final InetAddress ANY_IPV6 = of(new byte[GID_BYTES]);
    private static final Pattern ZERO_GROUPS = Pattern.compile("(^|:)0(:0)+(:|$)");
    private static final Pattern LITERAL = Pattern.compile("[\\d.]{7,}|.*:.*:.*");

    private Addresses() {}

    /** A host name or an address; IPv6 with or without brackets. */
    public static InetAddress host(String text) {
        return host(text, false);
    }

    static InetAddress host(String text, boolean preferIpv6) {
        try {
            if (!text.isBlank()) {
                InetAddress[] all = InetAddress.getAllByName(text.strip());
                return Arrays.stream(all)
                        .filter(address -> preferIpv6 && address instanceof Inet6Address)
                        .findFirst()
                        .orElse(all[0]);
            }
        } catch (UnknownHostException e) {
            String hint = text.matches("([^:]*|\\[.*]):\\d+") ? "; give the port with -p" : "";
            throw new Failure("'" + text + "' is neither an IP address nor a known host" + hint);
        }
        throw new Failure("an address is empty");
    }

    /** Like {@link #host}, but an interface's name gives its address: of the peer's family, or else IPv4 first. */
    public static InetAddress local(String text, @Nullable InetAddress peer) {
        NetworkInterface named = networkInterface(text);
        if (named == null) {
            return host(text);
        }
        boolean wantsIpv4 = peer == null || peer instanceof Inet4Address;
        return named.inetAddresses()
                .min(Comparator.comparing((InetAddress address) -> address instanceof Inet4Address != wantsIpv4)
                        .thenComparing(InetAddress::isLinkLocalAddress))
                .orElseThrow(() -> new Failure("the interface " + text + " has no IP address"));
    }

    /** An address of the other IP version on the same interface, link-local only if there is no other. */
    static @Nullable InetAddress ofOtherFamily(InetAddress local) {
        try {
            NetworkInterface owner = NetworkInterface.getByInetAddress(
                    local.isLoopbackAddress() ? InetAddress.getLoopbackAddress() : local);
            return Stream.ofNullable(owner)
                    .flatMap(NetworkInterface::inetAddresses)
                    .filter(address -> !sameFamily(address, local))
                    .min(Comparator.comparing(InetAddress::isLinkLocalAddress))
                    .orElse(null);
        } catch (SocketException e) {
            throw new Failure("cannot list the network interfaces", e);
        }
    }

    /** Whether the text is an address or an interface, and not the name of a Linux RDMA device such as rxe0. */
    public static boolean namesDevice(String text) {
        return LITERAL.matcher(text).matches() || networkInterface(text) != null;
    }

    /** The addresses of the interfaces that are up. */
    public static List<InetAddress> ofThisHost() {
        try {
            List<InetAddress> addresses = new ArrayList<>();
            for (NetworkInterface each : Collections.list(NetworkInterface.getNetworkInterfaces())) {
                // The JDK lists an address's label as an interface, which has no index and cannot be asked.
                if (each.getIndex() < 0 || each.isUp()) {
                    each.inetAddresses()
                            .sorted(Comparator.comparing(address -> address.getAddress().length))
                            .forEach(addresses::add);
                }
            }
            return addresses;
        } catch (SocketException e) {
            throw new Failure("cannot list the network interfaces", e);
        }
    }

    public static boolean sameFamily(InetAddress one, InetAddress other) {
        return one instanceof Inet4Address == other instanceof Inet4Address;
    }

    public static InetAddress of(byte... bytes) {
        try {
            return InetAddress.getByAddress(bytes);
        } catch (IOException e) {
            throw new IllegalArgumentException(e);
        }
    }

    public static InetAddress loopback(int last) {
        return of((byte) 127, (byte) 0, (byte) 0, (byte) last);
    }

    /** IPv4 addresses are mapped into IPv6. {@link #of} is the way back. */
    public static byte[] gid(InetAddress address) {
        byte[] bytes = address.getAddress();
        byte[] gid = new byte[GID_BYTES];
        gid[10] = gid[11] = (byte) 0xff;
        System.arraycopy(bytes, 0, gid, GID_BYTES - bytes.length, bytes.length);
        return gid;
    }

    public static String gidText(InetAddress address) {
        return (address instanceof Inet4Address ? "::ffff:" : "") + shortForm(address);
    }

    /** With the scope only if the address is link-local: the JDK gives one to others too. */
    public static String text(InetAddress address) {
        String full = address.getHostAddress();
        int scope = full.indexOf('%');
        return shortForm(address) + (scope >= 0 && address.isLinkLocalAddress() ? full.substring(scope) : "");
    }

    /** As in RFC 5952. */
    private static String shortForm(InetAddress address) {
        String full = of(address.getAddress()).getHostAddress();
        return ZERO_GROUPS
                .matcher(full)
                .results()
                .max(Comparator.comparing(
                        (MatchResult run) -> run.group().replace(":", "").length()))
                .map(run -> full.substring(0, run.start()) + "::" + full.substring(run.end()))
                .orElse(full);
    }

    public static String text(InetSocketAddress address) {
        String host = text(address.getAddress());
        return (address.getAddress() instanceof Inet4Address ? host : "[" + host + "]") + ":" + address.getPort();
    }

    private static @Nullable NetworkInterface networkInterface(String name) {
        try {
            return NetworkInterface.getByName(name);
        } catch (SocketException e) {
            throw new Failure("cannot list the network interfaces", e);
        }
    }
}
