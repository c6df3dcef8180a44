package io.jrxe.internal.cma;

import static io.jrxe.internal.wire.PacketLayout.ROCE_PORT;
import static java.util.Objects.requireNonNull;

import io.jrxe.internal.host.HostNetwork;
import io.jrxe.internal.mad.CmMessage;
import io.jrxe.internal.mad.CmaHeader;
import io.jrxe.internal.mad.Mad;
import io.jrxe.internal.spi.WildcardSockets;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.internal.wire.FlowPackets;
import io.jrxe.internal.wire.Icrc;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.RdmaException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The manager's wildcard sockets. The first packet to an address opens a device there, which takes that address's port and
 * answers. So addresses cost nothing until they are used, and may come later.
 */
final class Wildcards {
    /** Any packet can cause the warning, which must not fill the log. */
    private static final long WARNING_INTERVAL_NS = TimeUnit.SECONDS.toNanos(10);

    private final CmaContext cma;
    private final HostNetwork host;
    // Guarded by the state lock.
    private final Map<InetSocketAddress, SharedWildcard> bound = new HashMap<>();
    private @Nullable WildcardSockets sockets;
    /** Used on the sockets' thread. */
    private @Nullable Long warnedNs;

    /** Listeners share the one on port 4791. */
    private static final class SharedWildcard {
        final Runnable unbind;
        int users;

        SharedWildcard(Runnable unbind) {
            this.unbind = unbind;
        }
    }

    Wildcards(CmaContext cma, HostNetwork host) {
        this.cma = cma;
        this.host = host;
    }

    /** Takes the state lock. Returns false if each address needs its device from the start, as with NIO or a chosen UDP port. */
    boolean open() {
        DeviceOptions options = cma.rxe.deviceOptions();
        if (options.udpPort() != ROCE_PORT || cma.lock.get(() -> sockets != null)) {
            return options.udpPort() == ROCE_PORT;
        }
        WildcardSockets opened = cma.stack.environment.links().openWildcards(options, this::receive);
        boolean kept = cma.lock.get(() -> {
            boolean first = sockets == null && !cma.isClosed();
            sockets = first ? opened : sockets;
            return first;
        });
        if (opened != null && !kept) {
            opened.close();
        }
        return opened != null;
    }

    /** Under the state lock. */
    boolean hasIpVersionOf(InetAddress wildcard) {
        return requireNonNull(sockets).hasIpVersionOf(wildcard);
    }

    /** Under the state lock, and so is the result, which frees the port. */
    Runnable bind(InetSocketAddress wildcard) {
        cma.requireOpen();
        SharedWildcard shared = bound.computeIfAbsent(
                wildcard, absent -> new SharedWildcard(requireNonNull(sockets).bind(wildcard)));
        shared.users++;
        return () -> {
            if (--shared.users == 0) {
                bound.remove(wildcard);
                shared.unbind.run();
            }
        };
    }

    /** Takes the state lock, once the manager is closed. */
    void close() {
        WildcardSockets open = cma.lock.<@Nullable WildcardSockets>get(() -> sockets);
        if (open != null) {
            open.close();
        }
    }

    private void receive(UdpAddress from, InetSocketAddress to, byte[] bytes) {
        Packet packet = new Packet(ByteBuffer.wrap(bytes));
        if (!packet.wrap(0, bytes.length)) {
            return;
        }
        CmaHeader header = headerOfRequest(packet);
        if (header == null && (to.getPort() == ROCE_PORT || !new Icrc(packet.buffer).isOfFlow(0, bytes.length))) {
            return;
        }
        InetAddress address = to.getAddress().isAnyLocalAddress()
                ? guessAddress(from.address(), header != null ? header.destination() : FlowPackets.namedAddress(packet))
                : to.getAddress();
        try {
            // A broadcast address can be bound, but has no route.
            if (address != null && host.isLocal(address) && host.sourceFor(address) != null) {
                CmaDevice device = cma.opener.forPacketTo(address);
                cma.lock.run(
                        () -> cma.listeners.forEach(listener -> listener.ports.onWildcardPacket(device, to.getPort())));
                device.flows.device.receive(from, to.getPort(), bytes);
            }
        } catch (RdmaException e) {
            warnRarely("Cannot serve a client of the wildcard on port " + to.getPort() + ": " + e.getMessage());
        } catch (IllegalStateException closedMeanwhile) {
            // Nobody listens any more.
        }
    }

    private void warnRarely(String message) {
        long nowNs = cma.scheduler.nanoTime();
        if (warnedNs == null || nowNs - warnedNs >= WARNING_INTERVAL_NS) {
            warnedNs = nowNs;
            cma.warn(message);
        }
    }

    /** The address that the sender has named, unless a NAT has changed that. Then it is most likely the route's own. */
    private @Nullable InetAddress guessAddress(InetAddress from, @Nullable InetAddress named) {
        InetAddress scoped = named == null ? null : Addresses.seenFrom(from, named);
        boolean fits = scoped != null
                && Addresses.wildcardOf(scoped).equals(Addresses.wildcardOf(from))
                && (from.isLoopbackAddress() || !scoped.isLoopbackAddress())
                && host.isLocal(scoped);
        return fits ? scoped : host.sourceFor(from);
    }

    private static @Nullable CmaHeader headerOfRequest(Packet packet) {
        CmMessage message = packet.destinationQp() == Mad.QP_NUMBER
                ? Mad.decode(packet.buffer.slice(packet.payloadOffset(), packet.payloadLength()))
                : null;
        return message instanceof CmMessage.Request request ? CmaHeader.parse(request.privateData()) : null;
    }
}
