package io.jrxe.internal.wire;

import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** Addresses as callers pass them, and as messages show them. */
public final class Addresses {
    private Addresses() {}

    public static InetSocketAddress resolved(InetSocketAddress address) {
        if (address.isUnresolved()) {
            throw new IllegalArgumentException("the host name " + address.getHostString() + " is not resolved");
        }
        return address;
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
