package io.jrxe.internal.link.epoll;

import io.jrxe.internal.wire.UdpAddress;
import io.netty.channel.epoll.LinuxSocket;
import io.netty.channel.unix.Buffer;
import io.netty.channel.unix.Errors;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;

/** Sends parts of one buffer, each as a packet or a batch. The segment size is set on the socket when it changes. */
final class BatchWriter {
    private final LinuxSocket socket;
    private final long bufferAddress;
    private final byte[] recipient = new byte[16];
    private final ByteBuffer recipientView = ByteBuffer.wrap(recipient);
    private final boolean connected;
    private int socketSegmentSize;

    BatchWriter(LinuxSocket socket, ByteBuffer buffer, boolean connected) {
        this.socket = socket;
        this.connected = connected;
        bufferAddress = Buffer.memoryAddress(buffer);
    }

    /** Returns false if the socket is full. */
    boolean send(int offset, int length, int size, UdpAddress to) throws IOException {
        if (length <= size) {
            return sendPacket(offset, length, to);
        }
        setSocketSize(size);
        return sendTo(offset, length, to);
    }

    private boolean sendPacket(int offset, int length, UdpAddress to) throws IOException {
        if (socketSegmentSize < length) {
            setSocketSize(0);
        }
        try {
            return sendTo(offset, length, to);
        } catch (IOException e) {
            if (socketSegmentSize == 0 || !(LinuxSockets.isInvalid(e) || LinuxSockets.isGsoRefused(e))) {
                throw e;
            }
            setSocketSize(0);
            return sendTo(offset, length, to);
        }
    }

    private void setSocketSize(int size) throws IOException {
        if (size != socketSegmentSize) {
            LinuxSockets.setSegmentSize(socket, size);
            socketSegmentSize = size;
        }
    }

    /** The public call allocates, and the page faults of a heap that slowly fills are most of the latency's tail. */
    private boolean sendTo(int offset, int length, UdpAddress to) throws IOException {
        MethodHandle sendTo = NettyCalls.SEND_TO;
        int end = offset + length;
        if (connected) {
            return socket.sendAddress(bufferAddress, offset, end) > 0; // which spares the kernel a look-up of the route
        } else if (sendTo == null) {
            return socket.sendToAddress(bufferAddress, offset, end, to.address(), to.port()) > 0;
        }
        to.putAsIpv6(recipientView);
        try {
            int sent = (int) sendTo.invokeExact(
                    socket.intValue(), !to.isIpv4(), bufferAddress, offset, end, recipient, to.scope(), to.port(), 0);
            return sent >= 0 || Errors.ioResult("sendToAddress", sent) > 0;
        } catch (Throwable e) {
            throw NettyCalls.asIoException(e);
        }
    }
}
