package io.jrxe.internal.cma;

import static io.jrxe.internal.wire.PacketLayout.ROCE_PORT;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.internal.cm.IbCm;
import io.jrxe.internal.cm.RcSession;
import io.jrxe.internal.cm.RetriedMad;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.mad.Capabilities;
import io.jrxe.internal.mad.CmMessage.Rej;
import io.jrxe.internal.mad.CmMessage.Rep;
import io.jrxe.internal.mad.RejectReason;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.runtime.Scheduler.Timer;
import io.jrxe.internal.wire.Flow;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * Finds the way to a server, and gets its answer. Guarded by the state lock.
 *
 * <p>It first probes the UDP port that has the service's number, and asks on that flow once a listener answers. After a refusal
 * or a short silence it also asks the standard way. A jrxe whose own port may be reachable turns that request back, so no
 * listener gets a request twice.
 */
final class Dialer implements CmaFlows.Prober {
    /** One silent flow may only have lost its probe. After this many waits, a fresh one may find another backend. */
    private static final int WAITS_PER_FLOW = 2;
    /**
     * How long port 4791 may be silent once the service's port has refused. Most often a firewall or a balancer drops it. A peer
     * that is there gets four copies of the request, and acknowledges the second even if its application is slow.
     */
    private static final long AFTER_REFUSAL_NS = SECONDS.toNanos(2);

    final CmaDevice device;

    private final RcIdProtocol protocol;

    /** That of its queue pair. */
    final Lane lane;

    private final IbCm.Offer offer;
    private final Mtu routeMtu;
    private final UdpAddress service;
    private final UdpAddress standardPeer;
    private final boolean isLocal;
    private final long deadlineNs;

    /** Whether the service's own port is still in question. */
    private boolean seeksFlow;

    private CmaFlows.@Nullable HeldFlow probed;
    private boolean serviceRefused;
    private boolean redirected;
    private @Nullable Attempt onFlow;
    private @Nullable Attempt standard;
    /** For a server of jrxe 0.1 that found 4791 taken, and has its device on the service's port. */
    private @Nullable Attempt standardOnServicePort;

    private @Nullable Rej standardReject;

    private @Nullable Timer timer;
    private int waits;
    private long patienceEndNs;

    Dialer(RcIdProtocol protocol, IbCm.Offer offer, long timeoutNs) {
        this.protocol = protocol;
        this.offer = offer;
        CmIdPrivate id = protocol.id;
        device = id.requireDevice();
        lane = id.lane();
        routeMtu = id.routeMtu;
        service = UdpAddress.of(id.remoteAddress());
        standardPeer = new UdpAddress(service.address(), id.options.peerUdpPort);
        isLocal = service.address().isLoopbackAddress() || device.isAt(service.address());
        deadlineNs = device.nanoTime() + timeoutNs;
        patienceEndNs = deadlineNs;
        seeksFlow = seeksFlow(id);
    }

    static boolean seeksFlow(CmIdPrivate id) {
        int port = id.remoteAddress().getPort();
        return id.requireDevice().usesFlows && id.options.peerUdpPort == ROCE_PORT && port != ROCE_PORT && port != 0;
    }

    void start(@Nullable FirstProbe first) {
        step(() -> {
            if (seeksFlow) {
                waitAgain();
                if (first != null && first.report(this)) {
                    return;
                }
                probeFreshFlow();
            }
            // A host sends few refusals, so one that has needed the standard way before is not waited for.
            if (!seeksFlow || device.flows.wasStandard(service)) {
                askStandard();
            }
        });
    }

    /** Withdraws all that is under way. Harmless a second time. */
    void end() {
        commitTo(null);
    }

    long leftNs() {
        return deadlineNs - device.nanoTime();
    }

    /** Takes over the hold on a flow that has been probed. */
    void onAnswered(CmaFlows.HeldFlow flow, Mtu mtu, int cookie) {
        probed = flow;
        onProbed(mtu, cookie);
    }

    @Override
    public void onProbed(Mtu mtu, int cookie) {
        Flow flow = requireNonNull(probed).flow;
        onFlow = Attempt.onFlow(
                this, offer.with(Math.min(mtu.code(), offer.path().mtuCode()), offer.capabilities(), cookie), flow);
        standardReject = null;
        device.flows.setStandard(service, false);
        commitTo(onFlow);
        onFlow.send();
    }

    @Override
    public void onRefused(boolean reused) {
        step(() -> {
            if (reused) {
                probeFreshFlow();
                return;
            }
            releaseFlow();
            if (!serviceRefused && !isLocal && !device.flows.wasStandard(service)) {
                waitAtMost(AFTER_REFUSAL_NS);
            }
            serviceRefused = true;
            if (standard == null) {
                askStandard();
            } else if (!standard.isUnderWay()) {
                giveUp();
            }
        });
    }

    /** Ends all but this attempt, whose outcome is then the connection's. */
    void commitTo(@Nullable Attempt chosen) {
        seeksFlow = false;
        if (timer != null) {
            timer.cancel();
        }
        for (Attempt other : new @Nullable Attempt[] {onFlow, standard, standardOnServicePort}) {
            if (other != null && other != chosen) {
                other.end();
            }
        }
        if (chosen == null || chosen != onFlow) {
            releaseFlow();
        }
    }

    void onReplied(Attempt attempt, Rep reply) {
        RcSession session = requireNonNull(attempt.takeSession());
        if (attempt == standard && standardPeer.port() == ROCE_PORT) {
            device.flows.setStandard(service, true);
        }
        end();
        protocol.onAnswered(session, attempt.path(), reply);
    }

    void onRejected(Attempt attempt, Rej reject) {
        int reason = reject.reason();
        if (attempt == onFlow && reason == RejectReason.INVALID_COMM_ID) {
            startAgain();
        } else if (reason == RejectReason.REDIRECT && seeksFlow) {
            step(() -> onRedirected(attempt));
        } else if (seeksFlow && (reason == RejectReason.INVALID_SERVICE_ID || reason == RejectReason.INVALID_GID)) {
            standardReject = attempt == standard ? reject : standardReject;
            onRefused(attempt); // that may be another process, or a NAT's doing
        } else {
            end();
            protocol.rejected(reject);
        }
    }

    /** A standard attempt has found nobody. */
    void onRefused(Attempt attempt) {
        attempt.end();
        if (!seeksFlow || (attempt == standard && serviceRefused)) {
            serviceRefused = true;
            giveUp();
        } else if (attempt == standard) {
            waitAtMost(
                    device.flows.wasStandard(service)
                            ? WAITS_PER_FLOW * RetriedMad.FIRST_INTERVAL_NS
                            : IdOptions.PEER_TIMEOUT.toNanos());
        }
    }

    /** The listener that answered the probe has gone, and another may come. */
    void startAgain() {
        requireNonNull(probed).retire();
        end();
        onFlow = null;
        standard = null;
        standardOnServicePort = null;
        standardReject = null;
        serviceRefused = false;
        redirected = false;
        patienceEndNs = deadlineNs;
        seeksFlow = true;
        waits = 0;
        waitAgain();
    }

    /** Reports the most telling of the reasons. */
    void giveUp() {
        boolean standardIsSilent = standard != null && standard.isUnanswered();
        boolean portRefused = serviceRefused && seeksFlow;
        String obstacle = standard == null ? "" : standard.obstacle;
        end();
        if (standardReject != null && (serviceRefused || device.flows.wasStandard(service))) {
            protocol.rejected(standardReject);
        } else if (standardReject != null) {
            protocol.unanswered(
                    "; its port 4791 rejected the request: " + RejectReason.describe(standardReject.reason()));
        } else if (serviceRefused && !standardIsSilent) {
            protocol.refused(obstacle);
        } else if (portRefused && leftNs() > 0) {
            protocol.refused(", and port 4791 does not answer" + obstacle);
        } else if (portRefused) {
            protocol.unanswered("; nothing listens on its UDP port " + service.port() + obstacle);
        } else {
            protocol.unanswered(obstacle);
        }
    }

    /** The earlier probes may have met an outage. So one more leaves just before the request, and only its silence counts. */
    private void onRedirected(Attempt attempt) {
        if (attempt != standard || isProbeAnswered()) {
            attempt.end();
        } else if (!redirected) {
            redirected = true;
            probeAgain();
            attempt.send();
        } else {
            commitTo(attempt);
            serviceRefused = false;
            attempt.insist();
        }
    }

    void onSilence() {
        if (device.nanoTime() - patienceEndNs >= 0) {
            giveUp();
            return;
        }
        boolean answered = isProbeAnswered();
        waits++;
        if (waits >= WAITS_PER_FLOW && !answered) {
            probeFreshFlow();
        } else {
            probeAgain();
        }
        if (!answered && standard == null) {
            askStandard();
        } else if (!answered && !serviceRefused && standardOnServicePort == null) {
            standardOnServicePort = Attempt.standard(this, standardOffer(), service, false);
            standardOnServicePort.send();
        }
        waitAgain();
    }

    private boolean isProbeAnswered() {
        return probed != null && device.flows.device.isAnswered(probed.flow);
    }

    private void probeAgain() {
        if (probed == null) {
            probeFreshFlow();
        } else {
            device.flows.device.probe(probed.flow, routeMtu);
        }
    }

    private void probeFreshFlow() {
        if (probed != null) {
            probed.retire();
        }
        releaseFlow();
        probed = device.flows.probeOn(lane, service, routeMtu, this);
    }

    private void releaseFlow() {
        if (probed != null) {
            probed.release(this);
            probed = null;
        }
    }

    private void askStandard() {
        standard = Attempt.standard(this, standardOffer(), standardPeer, !isLocal);
        standard.send();
    }

    private IbCm.Offer standardOffer() {
        int preference = seeksFlow ? Capabilities.PREFERS_FLOW : 0;
        return offer.with(offer.path().mtuCode(), offer.capabilities() | preference, 0);
    }

    private void waitAtMost(long timeoutNs) {
        patienceEndNs = Nanos.earlier(patienceEndNs, device.nanoTime() + timeoutNs);
        waitAgain();
    }

    private void waitAgain() {
        if (timer != null) {
            timer.cancel();
        }
        long delayNs = Math.min(RetriedMad.intervalNs(waits), patienceEndNs - device.nanoTime());
        timer = device.schedule(Math.max(0, delayNs), () -> step(this::onSilence));
    }

    /** Any step may need a socket. */
    private void step(Runnable action) {
        try {
            action.run();
        } catch (RdmaException e) {
            end();
            protocol.cannotAsk(e);
        }
    }
}
