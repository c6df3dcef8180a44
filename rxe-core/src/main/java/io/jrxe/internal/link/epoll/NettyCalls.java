package io.jrxe.internal.link.epoll;

import static java.lang.invoke.MethodType.methodType;

import io.netty.channel.epoll.EpollEventArray;
import io.netty.channel.epoll.LinuxSocket;
import io.netty.channel.epoll.Native;
import io.netty.channel.unix.FileDescriptor;
import io.netty.channel.unix.Socket;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * All of jrxe's reflection on Netty. Another Netty version, or the module system, may put any constant out of reach;
 * the public calls then serve, more slowly.
 */
final class NettyCalls {
    /** {@code recvmsg}, which alone tells the segment size of a batch. */
    static final @Nullable Messages MESSAGES = findMessages();

    /** {@code sendto}, as (fd, IPv6, buffer address, from, to, recipient's 16 bytes, scope, port, flags). */
    static final @Nullable MethodHandle SEND_TO = findSendTo();

    /** {@code epoll_wait}, which tells which of many sockets to read. */
    static final @Nullable Events EVENTS = findEvents();

    private NettyCalls() {}

    record Events(MethodHandle create, MethodHandle await, MethodHandle descriptor, MethodHandle free) {}

    /** A record, because the JIT compiler trusts a constant record's fields, and so inlines the handles. */
    record Messages(
            MethodHandle create,
            MethodHandle init,
            MethodHandle receive,
            MethodHandle senderAddress,
            MethodHandle senderLength,
            MethodHandle senderPort,
            MethodHandle senderScope,
            MethodHandle segmentSize) {}

    /** What a handle threw, if it is not unchecked. */
    static IOException asIoException(Throwable thrown) {
        if (thrown instanceof RuntimeException e) {
            throw e;
        }
        if (thrown instanceof Error e) {
            throw e;
        }
        return thrown instanceof IOException e ? e : new IOException(thrown);
    }

    private static @Nullable Messages findMessages() {
        try {
            ClassLoader loader = LinuxSocket.class.getClassLoader();
            Class<?> array =
                    Class.forName(LinuxSocket.class.getPackageName() + ".NativeDatagramPacketArray", false, loader);
            Class<?> packet = Class.forName(array.getName() + "$NativeDatagramPacket", false, loader);
            MethodHandles.Lookup lookup = MethodHandles.privateLookupIn(packet, MethodHandles.lookup());
            MethodHandle create = lookup.findConstructor(packet, methodType(void.class, array));
            MethodHandle init = lookup.findVirtual(
                    packet, "init", methodType(void.class, long.class, int.class, int.class, InetSocketAddress.class));
            MethodHandle receive = lookup.findVirtual(LinuxSocket.class, "recvmsg", methodType(int.class, packet));
            return new Messages(
                    MethodHandles.collectArguments(create, 0, MethodHandles.zero(array)),
                    erase(init, 0),
                    erase(receive, 1),
                    erase(lookup.findGetter(packet, "senderAddr", byte[].class), 0),
                    erase(lookup.findGetter(packet, "senderAddrLen", int.class), 0),
                    erase(lookup.findGetter(packet, "senderPort", int.class), 0),
                    erase(lookup.findGetter(packet, "senderScopeId", int.class), 0),
                    erase(lookup.findGetter(packet, "segmentSize", int.class), 0));
        } catch (ReflectiveOperationException | RuntimeException e) {
            return null;
        }
    }

    private static @Nullable MethodHandle findSendTo() {
        try {
            Class<?> i = int.class;
            return MethodHandles.privateLookupIn(Socket.class, MethodHandles.lookup())
                    .findStatic(
                            Socket.class,
                            "sendToAddress",
                            methodType(i, i, boolean.class, long.class, i, i, byte[].class, i, i, i));
        } catch (ReflectiveOperationException | RuntimeException e) {
            return null;
        }
    }

    private static @Nullable Events findEvents() {
        try {
            Class<?> array = EpollEventArray.class;
            MethodHandles.Lookup lookup = MethodHandles.privateLookupIn(array, MethodHandles.lookup());
            return new Events(
                    lookup.findConstructor(array, methodType(void.class, int.class)),
                    erase(
                            lookup.findStatic(
                                    Native.class,
                                    "epollWait",
                                    methodType(int.class, FileDescriptor.class, array, int.class)),
                            1),
                    erase(lookup.findVirtual(array, "fd", methodType(int.class, int.class)), 0),
                    lookup.findVirtual(array, "free", methodType(void.class)));
        } catch (ReflectiveOperationException | RuntimeException e) {
            return null;
        }
    }

    private static MethodHandle erase(MethodHandle handle, int hiddenParameter) {
        return handle.asType(handle.type().changeParameterType(hiddenParameter, Object.class));
    }
}
