package io.jrxe.internal.link;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.runtime.Buffers;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.runtime.SystemScheduler;
import io.jrxe.internal.spi.Datagram;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.UdpAddress;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import io.netty.channel.SingleThreadIoEventLoop;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicReference;

/**
 * What the native and the NIO link share: the buffers, a Netty event loop, and a socket for each multicast group.
 *
 * @param <S> the type of socket
 */
public abstract class LoopLink<S> implements Link {
    private static final int AMPLE_SOCKET_BUFFER = 2 << 20;

    public final S socket;
    public final Datagram inbox;
    public final IoEventLoop loop;

    private final IoOps readInterest;
    private final AddressVector unicast;
    private final ByteBuffer sendBuffer = Buffers.allocateAligned(Datagram.CAPACITY);
    private final Map<InetAddress, Group> groups = new HashMap<>();
    private final Queue<Group> readableGroups = new ConcurrentLinkedQueue<>();
    private volatile Runnable reader = () -> {};

    public LoopLink(S socket, UdpAddress address, IoHandlerFactory handlers, IoOps readInterest, Cleanup cleanup) {
        this.readInterest = readInterest;
        this.socket = socket;
        unicast = AddressVector.to(address);
        inbox = new Datagram(address, Buffers.allocateAligned(Datagram.CAPACITY));
        AtomicReference<IoHandler> handler = new AtomicReference<>();
        loop = new SingleThreadIoEventLoop(null, SystemScheduler.daemons("loop-" + address), executor -> {
            handler.set(handlers.newHandler(executor));
            return handler.get();
        });
        try {
            loop.execute(() -> {});
        } catch (RuntimeException | Error noThread) {
            Objects.requireNonNull(handler.get()).destroy(); // otherwise the loop's thread does that
            throw noThread;
        }
        cleanup.add(this::awaitClosed);
        cleanup.add(this::stopLoop);
    }

    public abstract boolean receiveFrom(S from, AddressVector arrival) throws IOException;

    public abstract S openGroup(InetAddress group) throws IOException;

    public abstract IoHandle handleOf(S watched, Runnable onReadable);

    public abstract void closeSocket(S closed);

    @Override
    public final UdpAddress address() {
        return unicast.destination();
    }

    @Override
    public final ByteBuffer sendBuffer() {
        return sendBuffer;
    }

    @Override
    public final Datagram inbox() {
        return inbox;
    }

    @Override
    @DontInline
    public final boolean receive() throws IOException {
        // One datagram for each time that the loop found a group readable, so groups cannot starve the device.
        Group group = readableGroups.poll();
        if (group != null) {
            group.queued = false;
            if (group.joined && receiveFrom(group.socket, group.arrival)) {
                return true;
            }
        }
        return receiveFrom(socket, unicast);
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // it fails only if the group or the link was closed meanwhile
    public final void join(InetAddress address) throws IOException {
        Group group = new Group(openGroup(address), AddressVector.to(new UdpAddress(address, PacketLayout.ROCE_PORT)));
        groups.put(address, group);
        group.registration.addListener(done -> {
            if (done.isSuccess()) {
                group.registration.getNow().submit(readInterest);
            }
        });
    }

    @Override
    public final void leave(InetAddress address) {
        Group group = groups.remove(address);
        if (group != null) {
            group.close();
        }
    }

    @Override
    public final void onReadable(Runnable reader) {
        this.reader = reader;
    }

    @Override
    public final Scheduler.Timer schedule(long delayNs, Runnable task) {
        try {
            Future<?> scheduled = loop.schedule(task, delayNs, NANOSECONDS);
            return () -> scheduled.cancel(false);
        } catch (RejectedExecutionException closed) {
            return () -> {};
        }
    }

    @Override
    public void close() {
        groups.values().forEach(Group::close);
        groups.clear();
        closeSocket(socket);
        stopLoop();
    }

    @Override
    public final boolean inOwnLoop() {
        return loop.inEventLoop();
    }

    @Override
    public final void awaitClosed() {
        if (!inOwnLoop()) {
            loop.terminationFuture().awaitUninterruptibly(2, SECONDS);
        }
    }

    /** A list of advice that starts with the socket buffer, if the host granted too little of it. */
    public static List<String> adviceOnBuffer(int asked, int granted) {
        List<String> advice = new ArrayList<>();
        if (granted < Math.min(asked, AMPLE_SOCKET_BUFFER)) {
            advice.add("The host caps the socket buffer at " + granted + " bytes, which limits throughput. On Linux:"
                    + " sysctl -w net.core.rmem_max=" + asked + " net.core.wmem_max=" + asked);
        }
        return advice;
    }

    /** Registers the device's own socket, as yet with no interest. */
    public final IoRegistration register(IoHandle handle) {
        return loop.register(handle).syncUninterruptibly().getNow();
    }

    /** On the loop: a socket is readable. */
    public final void read() {
        reader.run();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // awaitClosed waits
    private void stopLoop() {
        loop.shutdownGracefully(0, 1, SECONDS);
    }

    private final class Group {
        final S socket;
        final AddressVector arrival;
        final Future<IoRegistration> registration;
        volatile boolean queued;
        boolean joined = true;

        Group(S socket, AddressVector arrival) {
            this.socket = socket;
            this.arrival = arrival;
            registration = loop.register(handleOf(socket, this::onReadable));
        }

        private void onReadable() {
            if (!queued) {
                queued = true;
                readableGroups.add(this);
            }
            read();
        }

        /** On the loop, after the registration, so that a reused descriptor is never mistaken for this one. */
        void close() {
            joined = false;
            loop.execute(() -> {
                if (registration.isSuccess()) {
                    registration.getNow().cancel();
                }
                closeSocket(socket);
            });
        }
    }
}
