package io.jrxe.cma;

import io.jrxe.internal.mad.Bytes;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** Checks of what callers pass, and addresses as messages show them. */
final class Arguments {
    private Arguments() {}

    static int range(String name, int value, int min, int max) {
        if (value < min || value > max) {
            throw new IllegalArgumentException(name + " must be " + min + " to " + max + ", not " + value);
        }
        return value;
    }

    static Bytes privateData(byte[] bytes, int room, String command) {
        if (bytes.length > room) {
            throw new IllegalArgumentException(
                    command + " carries at most " + room + " bytes of private data, not " + bytes.length);
        }
        return Bytes.of(bytes);
    }

    static InetSocketAddress resolved(InetSocketAddress address) {
        if (address.isUnresolved()) {
            throw new IllegalArgumentException("the host name " + address.getHostString() + " is not resolved");
        }
        return address;
    }

    static String show(InetAddress address) {
        return address.getHostAddress();
    }

    static String show(InetSocketAddress address) {
        String ip = show(address.getAddress());
        return (address.getAddress() instanceof Inet6Address ? "[" + ip + "]" : ip) + ":" + address.getPort();
    }
}
