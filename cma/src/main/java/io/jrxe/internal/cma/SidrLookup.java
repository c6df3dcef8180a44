package io.jrxe.internal.cma;

import static io.jrxe.internal.wire.PacketLayout.ROCE_PORT;

import io.jrxe.internal.cm.RetriedMad;
import io.jrxe.internal.cm.SessionListener;
import io.jrxe.internal.cm.SidrSession;
import io.jrxe.internal.mad.Bytes;
import io.jrxe.internal.mad.CmMessage.SidrRep;
import io.jrxe.internal.runtime.Scheduler.Timer;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.UdpAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Asks where a datagram service is. A jrxe that finds UDP port 4791 taken has its device on the service's port, so that is
 * asked too if 4791 is silent or has no such listener. Guarded by the state lock.
 */
final class SidrLookup {
    private final SidrIdProtocol protocol;
    private final CmaDevice device;
    private final Bytes data;
    private final long deadlineNs;
    private final List<SidrSession> sessions = new ArrayList<>(2);
    private boolean mayAskServicePort;
    private @Nullable Timer timer;

    SidrLookup(SidrIdProtocol protocol, Bytes data, long timeoutNs) {
        this.protocol = protocol;
        this.data = data;
        device = protocol.id.requireDevice();
        deadlineNs = device.nanoTime() + timeoutNs;
        InetSocketAddress peer = protocol.peer();
        int port = protocol.id.remoteAddress().getPort();
        mayAskServicePort = !device.verbsDevice.options().standardOnly()
                && peer.getPort() == ROCE_PORT
                && port != ROCE_PORT
                && port != 0;
        ask(peer);
        if (mayAskServicePort) {
            timer = device.schedule(RetriedMad.FIRST_INTERVAL_NS, this::askServicePort);
        }
    }

    /** Harmless a second time. */
    void end() {
        stopTimer();
        sessions.forEach(SidrSession::abandon);
    }

    private void askServicePort() {
        mayAskServicePort = false;
        ask(protocol.id.remoteAddress());
    }

    private void ask(InetSocketAddress peer) {
        SessionListener listener = new SessionListener() {
            @Override
            public void lookedUp(SidrRep reply) {
                onReply(peer, reply);
            }

            @Override
            public void unreachable() {
                end();
                protocol.unreachable();
            }
        };
        sessions.add(device.ibCm.lookUp(
                AddressVector.to(UdpAddress.of(peer)),
                protocol.serviceId(),
                data,
                deadlineNs - device.nanoTime(),
                listener));
    }

    private void onReply(InetSocketAddress from, SidrRep reply) {
        Runnable report = () -> {
            end();
            protocol.id.options.peerUdpPort = from.getPort();
            protocol.lookedUp(reply);
        };
        if (reply.status() == SidrRep.NO_LISTENER && mayAskServicePort) {
            stopTimer();
            askServicePort();
            timer = device.schedule(
                    Math.min(RetriedMad.FIRST_INTERVAL_NS, (deadlineNs - device.nanoTime()) / 2), report);
        } else {
            report.run();
        }
    }

    private void stopTimer() {
        if (timer != null) {
            timer.cancel();
        }
    }
}
