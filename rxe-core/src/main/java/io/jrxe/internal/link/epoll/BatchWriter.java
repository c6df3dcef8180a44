package io.jrxe.internal.link.epoll;

import io.jrxe.internal.link.epoll.NettyCalls.Messages;
import io.jrxe.internal.wire.UdpAddress;
import io.netty.channel.epoll.LinuxSocket;
import io.netty.channel.unix.Buffer;
import io.netty.channel.unix.Errors;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * Sends parts of one buffer, each as a packet or a batch, by the cheapest call. The segment size is either set on the
 * socket, which takes a system call, or given with the batch, which costs a little less but each time.
 */
final class BatchWriter {
    /** The ends of a long WRITE or READ response make such a batch, between two of the usual size. */
    private static final int SHORT_BATCH = 3;

    private final LinuxSocket socket;
    private final long bufferAddress;
    private final byte[] recipient = new byte[16];
    private final ByteBuffer recipientView = ByteBuffer.wrap(recipient);
    private final ByteBuffer iovec = ByteBuffer.allocateDirect(2 * Long.BYTES).order(ByteOrder.nativeOrder());
    private int socketSegmentSize;
    private int lastBatchSize;

    // An array of one message, and what that was made for.
    private Object[] messages = {};
    private @Nullable UdpAddress messageDestination;
    private int messageSize;

    BatchWriter(LinuxSocket socket, ByteBuffer buffer) {
        this.socket = socket;
        bufferAddress = Buffer.memoryAddress(buffer);
    }

    /** Returns false if the socket is full. */
    boolean send(int offset, int length, int size, UdpAddress to) throws IOException {
        if (length <= size) {
            return sendPacket(offset, length, to);
        }
        boolean oneOffSize = size != socketSegmentSize && size != lastBatchSize && length <= SHORT_BATCH * size;
        lastBatchSize = size;
        if (oneOffSize && NettyCalls.MESSAGES != null) {
            return sendMessage(NettyCalls.MESSAGES, offset, length, size, to);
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
        if (sendTo == null) {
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

    private boolean sendMessage(Messages netty, int offset, int length, int size, UdpAddress to) throws IOException {
        try {
            if (messages.length == 0) {
                Object message = netty.create().invoke();
                messages = (Object[]) Array.newInstance(message.getClass(), 1);
                messages[0] = message;
            }
            if (size != messageSize || !to.equals(messageDestination)) {
                netty.init().invokeExact(messages[0], Buffer.memoryAddress(iovec), 1, size, to.socketAddress());
                messageSize = size;
                messageDestination = to;
            }
            iovec.putLong(0, bufferAddress + offset).putLong(Long.BYTES, length);
            return (int) netty.send().invokeExact(socket, (Object) messages, 0, 1) > 0;
        } catch (Throwable e) {
            throw NettyCalls.asIoException(e);
        }
    }
}
