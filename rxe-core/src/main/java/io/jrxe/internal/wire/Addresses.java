package io.jrxe.internal.wire;

import io.netty.util.NetUtil;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;

/** Addresses as callers pass them, and as messages show them. */
public final class Addresses {
    public static final int FIRST_UNPRIVILEGED_PORT = 1024;
    public static final InetAddress ANY_IPV4 = new InetSocketAddress("0.0.0.0", 0).getAddress();
    public static final InetAddress ANY_IPV6 = new InetSocketAddress("::", 0).getAddress();

    private Addresses() {}

    /** The wildcard of an address's IP version. */
    public static InetAddress wildcardOf(InetAddress address) {
        return address instanceof Inet6Address ? ANY_IPV6 : ANY_IPV4;
    }

    public static InetSocketAddress resolved(InetSocketAddress address) {
        if (address.isUnresolved()) {
            throw new IllegalArgumentException("the host name " + address.getHostString() + " is not resolved");
        }
        return address;
    }

    /**
     * The interface that a link-local address names, or 0. The JDK gives a scope to an interface's other addresses too,
     * where it means nothing.
     */
    public static int scope(InetAddress address) {
        return address instanceof Inet6Address ipv6
                        && (ipv6.isLinkLocalAddress() || ipv6.isMCLinkLocal() || ipv6.isMCNodeLocal())
                ? ipv6.getScopeId()
                : 0;
    }

    /** Whether two scopes may be one link: an address without a scope fits any. */
    public static boolean scopesAgree(int one, int other) {
        return one == other || one == 0 || other == 0;
    }

    /** As {@link InetAddress#equals}, but that ignores scopes. */
    public static boolean same(InetAddress one, InetAddress other) {
        return one.equals(other) && scopesAgree(scope(one), scope(other));
    }

    public static boolean same(InetSocketAddress one, InetSocketAddress other) {
        return one.getPort() == other.getPort() && same(one.getAddress(), other.getAddress());
    }

    /** Whether the address is link-local, and does not say on which link. */
    public static boolean lacksScope(InetAddress address) {
        return address instanceof Inet6Address && address.isLinkLocalAddress() && scope(address) == 0;
    }

    /** Puts a peer that {@linkplain #lacksScope lacks a scope}, as a GID does, on the link of a local address. */
    public static InetAddress seenFrom(InetAddress local, InetAddress peer) {
        if (!lacksScope(peer) || scope(local) == 0) {
            return peer;
        }
        try {
            return Inet6Address.getByAddress(null, peer.getAddress(), scope(local));
        } catch (UnknownHostException wrongLength) {
            throw new AssertionError(wrongLength);
        }
    }

    /** What to tell a user whose address {@link #lacksScope}. */
    public static String askForScope(InetAddress address) {
        return "a link-local address needs its interface, as in " + showShort(address) + "%eth0";
    }

    /** In the short form of RFC 5952, with the scope if it matters. */
    public static String showShort(InetAddress address) {
        String text = NetUtil.toAddressString(address);
        String full = show(address);
        return scope(address) == 0 ? text : text + full.substring(full.indexOf('%'));
    }

    public static String show(InetAddress address) {
        return address.getHostAddress();
    }

    public static String show(InetSocketAddress address) {
        return NetUtil.toSocketAddressString(show(address.getAddress()), address.getPort());
    }

    /** With the host's name, if the caller gave one. */
    public static String showNamed(InetSocketAddress address) {
        return NetUtil.toSocketAddressString(address.getHostString(), address.getPort());
    }
}
