package io.jrxe.tools.perftest;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.cma.PortSpace;
import io.jrxe.tools.common.Cm;
import io.jrxe.tools.common.CmConnection;
import io.jrxe.tools.common.Host;
import io.jrxe.tools.common.QpAddress;
import io.jrxe.tools.common.SideChannel;
import io.jrxe.tools.common.Timeouts;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.SendRequest;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Meets through a control connection of rdma_cm ({@code -z}), and with {@code -R} connects the test's queue pairs that way too. */
final class CmRendezvous implements Rendezvous, SideChannel {
    private static final int CONTROL_DEPTH = 4;
    private static final int RETRIES = 50;
    private static final long RETRY_MS = 100;

    private final PerftestOptions options;
    private final Cm cm;
    private final CmConnection control;
    private final Device device;
    private final List<CmId> connected = new ArrayList<>();
    private final PortSpace laneSpace;

    CmRendezvous(PerftestOptions options, Host host, Runnable onListening) throws InterruptedException {
        this.options = options;
        cm = Cm.open(host);
        laneSpace = options.type == QpType.UD ? PortSpace.UDP : PortSpace.TCP;
        if (options.server == null) {
            if (options.cmQueuePairs && laneSpace == PortSpace.UDP) {
                cm.listen(laneSpace, options.port);
            }
            cm.announce(cm.listen(PortSpace.TCP, options.port));
            onListening.run();
            control = new CmConnection(cm, cm.awaitClient(), CONTROL_DEPTH, PerftestDest.LONG_BINARY_LENGTH);
            cm.accept(control.id(), parameters(0));
        } else {
            control = cm.connect(
                    cm.resolve(PortSpace.TCP, options.server, options.port, unchanged -> {}),
                    CONTROL_DEPTH,
                    PerftestDest.LONG_BINARY_LENGTH,
                    parameters(0));
        }
        if (options.cmQueuePairs && laneSpace == PortSpace.TCP) {
            device = control.id().device();
        } else if (options.server == null) {
            device = cm.deviceWithPort(control.id().localAddress().getAddress());
        } else {
            device = cm.resolve(PortSpace.UDP, options.server, options.port, unchanged -> {})
                    .device();
        }
    }

    @Override
    public SideChannel channel() {
        return this;
    }

    @Override
    public Device device() {
        return device;
    }

    /** As in any connection of rdma_cm, what was asked for is only a limit. */
    @Override
    public Mtu mtu(@Nullable Mtu asked) throws InterruptedException {
        Mtu carried = cm.routeMtu(control.id());
        return asked != null && asked.bytes() < carried.bytes() ? asked : carried;
    }

    @Override
    public void open(PerftestResources resources, Exchange exchange) throws InterruptedException {
        if (!options.cmQueuePairs) {
            resources.createQueuePairs();
            return;
        }
        PerftestDest blank = new PerftestDest(new QpAddress(device().address(), 0, 0), 0, 0, 0);
        exchange.swap(blank);
        while (resources.count() < options.queuePairs) {
            CmId id = options.server == null ? acceptLane(resources) : connectLane(resources, options.server);
            if (laneSpace == PortSpace.TCP) {
                connected.add(id);
            }
        }
        exchange.swap(blank);
    }

    @Override
    public void part() throws InterruptedException {
        control.flush();
        connected.add(control.id());
        if (options.isClient()) {
            cm.disconnect(connected);
        } else {
            cm.awaitDisconnects(connected, Timeouts.CLOSE);
        }
    }

    @Override
    public String name() {
        return control.name();
    }

    @Override
    public boolean hasLeft() {
        return control.hasLeft();
    }

    @Override
    public boolean hasInput() {
        return control.hasMessage();
    }

    @Override
    public void write(byte[] message) throws InterruptedException {
        control.outgoing().put(0, message);
        control.send(message.length);
    }

    @Override
    public byte[] read(int length) throws InterruptedException {
        if (control.receive().length() != length) {
            throw PerftestDest.outOfStep();
        }
        byte[] message = new byte[length];
        control.incoming().get(0, message);
        return message;
    }

    private CmId acceptLane(PerftestResources resources) throws InterruptedException {
        CmId id = cm.awaitClientAgain(this);
        PerftestQp testQp = resources.add(id.createQueuePair(resources.builder()));
        if (needsIntroduction() && !options.receives()) {
            resources.postReceives(testQp, 1);
        }
        cm.accept(id, parameters(options.verb.fetches() ? options.reads : 0));
        if (needsIntroduction()) {
            Completion hello = awaitCompletion(resources);
            resources.address(
                    testQp,
                    hello.replyAddress(),
                    hello.immediate(),
                    testQp.qp.query().qKey());
            if (options.receives()) {
                resources.repost(hello.id());
            }
        }
        return id;
    }

    private CmId connectLane(PerftestResources resources, String server) throws InterruptedException {
        for (int attempt = 0; ; attempt++) {
            CmId id = cm.resolve(laneSpace, server, options.port, fresh -> configure(fresh, resources));
            QueuePair qp = id.createQueuePair(resources.builder());
            CmEvent outcome = cm.tryConnect(id, parameters(options.verb.fetches() ? options.reads : 0));
            // The Linux server starts to listen again only after the barrier. A positive status is a refusal.
            if (outcome.status() > 0 && attempt < RETRIES && !hasLeft()) {
                id.close();
                Thread.sleep(RETRY_MS);
                continue;
            }
            outcome.expect(CmEvent.Type.ESTABLISHED);
            PerftestQp testQp = resources.add(qp);
            if (laneSpace == PortSpace.UDP) {
                resources.address(testQp, outcome.addressHandle(), outcome.qpNumber(), outcome.qKey());
            }
            if (needsIntroduction()) {
                qp.post(new SendRequest()
                        .send()
                        .local(testQp.source, 0, Integer.BYTES)
                        .immediate(qp.number())
                        .to(outcome.addressHandle(), outcome.qpNumber(), outcome.qKey()));
                awaitCompletion(resources);
            }
            return id;
        }
    }

    /** A datagram server that has to send learns where to from a first message. */
    private boolean needsIntroduction() {
        return laneSpace == PortSpace.UDP && (options.twoWay() || options.reversed);
    }

    private void configure(CmId id, PerftestResources resources) {
        id.setMaxPathMtu(resources.mtu());
        id.setTypeOfService(options.trafficClass);
        if (options.timeout != null) {
            id.setAckTimeout(options.timeout);
        }
    }

    private ConnectParameters parameters(int reads) {
        return ConnectParameters.defaults()
                .withResponderResources(reads)
                .withInitiatorDepth(reads)
                .withRetryCount(options.retryCount);
    }

    private static Completion awaitCompletion(PerftestResources resources) throws InterruptedException {
        int count;
        do {
            count = resources.poller.poll();
        } while (count == 0);
        return resources.poller.get(0);
    }
}
