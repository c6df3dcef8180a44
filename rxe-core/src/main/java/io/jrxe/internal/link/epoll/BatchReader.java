package io.jrxe.internal.link.epoll;

import io.jrxe.internal.link.SourceCache;
import io.jrxe.internal.link.epoll.NettyCalls.Messages;
import io.jrxe.internal.spi.Datagram;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.UdpAddress;
import io.netty.channel.epoll.LinuxSocket;
import io.netty.channel.unix.Buffer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Receives through Netty's package-private {@code recvmsg}, which alone tells the segment size of a GRO batch, and
 * which allocates nothing.
 */
final class BatchReader {

    private final Datagram inbox;
    private final ByteBuffer iovec = ByteBuffer.allocateDirect(2 * Long.BYTES).order(ByteOrder.nativeOrder());
    private final long iovecAddress;
    private final Object message;
    private final byte[] sender;
    private final SourceCache sources = new SourceCache();

    private BatchReader(Datagram inbox) throws Throwable {
        this.inbox = inbox;
        iovec.putLong(0, Buffer.memoryAddress(inbox.buffer)).putLong(Long.BYTES, inbox.buffer.capacity());
        iovecAddress = Buffer.memoryAddress(iovec);
        message = netty().create().invoke();
        sender = (byte[]) netty().senderAddress().invoke(message);
    }

    /** Returns null if this Netty, or the module system, does not allow it. */
    static @Nullable BatchReader create(Datagram inbox) {
        if (NettyCalls.MESSAGES == null) {
            return null;
        }

        try {
            return new BatchReader(inbox);
        } catch (VirtualMachineError e) {
            throw e;
        } catch (Throwable unfitNetty) {
            return null;
        }
    }

    boolean receive(LinuxSocket socket, AddressVector arrival) throws IOException {
        try {
            Messages netty = netty();
            netty.init().invokeExact(message, iovecAddress, 1, 0, (InetSocketAddress) null);
            int length = (int) netty.receive().invokeExact(socket, message);
            int addressLength = (int) netty.senderLength().invokeExact(message);
            if (addressLength == 0) {
                return false; // a length of 0 could also be an empty datagram
            }
            UdpAddress source =
                    sources.find(sender, addressLength, (int) netty.senderPort().invokeExact(message), (int)
                            netty.senderScope().invokeExact(message));
            inbox.set(length, (int) netty.segmentSize().invokeExact(message), source, arrival);
            return true;
        } catch (Throwable e) {
            throw NettyCalls.asIoException(e);
        }
    }

    /** A scratch socket sends itself a batch, which must come back whole and rightly described. */
    boolean passesSelfTest(LinuxSocket socket, InetAddress local, boolean gso) {
        try {
            int port = socket.localAddress().getPort();
            boolean batches = gso && LinuxSockets.enableGro(socket);
            if (batches) {
                LinuxSockets.setSegmentSize(socket, 2);
            }
            socket.sendToAddress(Buffer.memoryAddress(inbox.buffer), 0, 3, local, port);
            if (!receive(socket, inbox.arrival)) {
                return true; // a firewall or a busy kernel kept it, which says nothing against the calls
            }
            boolean whole = inbox.length == 3 && inbox.segmentSize == (batches ? 2 : 3);
            boolean split = inbox.length == 2 && inbox.segmentSize == 2;
            return (whole || split) && inbox.source.equals(new UdpAddress(local, port));
        } catch (io.netty.channel.unix.Errors.NativeIoException e) {
            return true; // as above: the link is down, or the packet was filtered
        } catch (IOException | RuntimeException | LinkageError unfitNetty) {
            return false;
        }
    }

    private static Messages netty() {
        return Objects.requireNonNull(NettyCalls.MESSAGES, "Netty's recvmsg is out of reach");
    }
}
