package io.jrxe.internal.link;

import static java.lang.invoke.MethodType.methodType;

import io.jrxe.internal.wire.UdpAddress;
import io.netty.channel.epoll.LinuxSocket;
import io.netty.channel.unix.Buffer;
import io.netty.channel.unix.Errors;
import io.netty.channel.unix.Socket;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Sends through Netty's private {@code sendto}, if that is in reach. The public call allocates an address each time, and
 * the page faults of a heap that is slowly filling were most of our latency's tail.
 */
final class BatchWriter {
    private static final @Nullable MethodHandle SEND_TO = findSendTo();

    private final LinuxSocket socket;
    private final long bufferAddress;
    private final byte[] recipient = new byte[16];
    private final ByteBuffer recipientView = ByteBuffer.wrap(recipient);

    BatchWriter(LinuxSocket socket, ByteBuffer buffer) {
        this.socket = socket;
        bufferAddress = Buffer.memoryAddress(buffer);
    }

    /** Sends a part of the buffer, or returns false if the socket is full. */
    boolean send(int from, int to, UdpAddress destination) throws IOException {
        if (SEND_TO == null) {
            return socket.sendToAddress(bufferAddress, from, to, destination.address(), destination.port()) > 0;
        }
        destination.putAsIpv6(recipientView);
        int result;
        try {
            result = (int) SEND_TO.invokeExact(
                    socket.intValue(),
                    !destination.isIpv4(),
                    bufferAddress,
                    from,
                    to,
                    recipient,
                    destination.scope(),
                    destination.port(),
                    /* flags */ 0);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new IOException(e);
        }
        return result > 0 || Errors.ioResult("sendToAddress", result) > 0;
    }

    private static @Nullable MethodHandle findSendTo() {
        try {
            return MethodHandles.privateLookupIn(Socket.class, MethodHandles.lookup())
                    .findStatic(
                            Socket.class,
                            "sendToAddress",
                            methodType(
                                    int.class,
                                    int.class,
                                    boolean.class,
                                    long.class,
                                    int.class,
                                    int.class,
                                    byte[].class,
                                    int.class,
                                    int.class,
                                    int.class));
        } catch (ReflectiveOperationException | RuntimeException e) {
            return null;
        }
    }
}
