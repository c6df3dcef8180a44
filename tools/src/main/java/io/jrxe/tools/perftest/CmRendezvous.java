package io.jrxe.tools.perftest;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.cma.PortSpace;
import io.jrxe.tools.common.Cm;
import io.jrxe.tools.common.Connection;
import io.jrxe.tools.common.Host;
import io.jrxe.tools.common.Patience;
import io.jrxe.tools.common.QpAddress;
import io.jrxe.tools.common.SideChannel;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.SendRequest;
import java.util.ArrayList;
import java.util.List;

/** Meets through a control connection of rdma_cm ({@code -z}), and with {@code -R} connects the lanes that way too. */
final class CmRendezvous implements Rendezvous, SideChannel {
    private static final int CONTROL_DEPTH = 4;
    private static final int RETRIES = 50;
    private static final long RETRY_MS = 100;

    private final Plan plan;
    private final Cm cm;
    private final Connection control;
    private final List<CmId> connected = new ArrayList<>();
    private final PortSpace laneSpace;

    CmRendezvous(Plan plan, Host host, Runnable onListening) throws InterruptedException {
        this.plan = plan;
        cm = Cm.open(host);
        laneSpace = plan.type == QpType.UD ? PortSpace.UDP : PortSpace.TCP;
        if (plan.server == null) {
            CmId listener = cm.listen(PortSpace.TCP, plan.port);
            if (plan.cmQueuePairs && laneSpace == PortSpace.UDP) {
                cm.listen(laneSpace, plan.port);
            }
            cm.announce(listener);
            onListening.run();
            control = new Connection(cm, cm.awaitClient(), CONTROL_DEPTH, Keys.BINARY_LENGTH);
            cm.accept(control.id(), parameters(0));
        } else {
            CmId id = cm.resolve(PortSpace.TCP, plan.server, plan.port, unchanged -> {});
            control = new Connection(cm, id, CONTROL_DEPTH, Keys.BINARY_LENGTH);
            cm.connect(id, parameters(0));
        }
    }

    @Override
    public SideChannel channel() {
        return this;
    }

    @Override
    public Device device() {
        return control.id().device();
    }

    @Override
    public void open(Lanes lanes, Exchange exchange) throws InterruptedException {
        if (!plan.cmQueuePairs) {
            lanes.createQueuePairs();
            return;
        }
        Keys blank = new Keys(new QpAddress(device().address(), 0, 0), 0, 0, 0);
        exchange.swap(blank);
        while (lanes.count() < plan.queuePairs) {
            CmId id = plan.server == null ? acceptLane(lanes) : connectLane(lanes, plan.server);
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
        if (plan.isClient()) {
            cm.disconnect(connected);
        } else {
            cm.awaitDisconnects(connected, Patience.FAREWELL);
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
            throw Keys.outOfStep();
        }
        byte[] message = new byte[length];
        control.incoming().get(0, message);
        return message;
    }

    private CmId acceptLane(Lanes lanes) throws InterruptedException {
        CmId id = cm.awaitClientAgain(this);
        Lane lane = lanes.add(id.createQueuePair(lanes.builder()));
        cm.accept(id, parameters(plan.verb.fetches() ? plan.reads : 0));
        if (needsIntroduction()) {
            Completion hello = awaitCompletion(lanes);
            lanes.address(
                    lane,
                    hello.replyAddress(),
                    hello.immediate(),
                    lane.qp.query().qKey());
            lanes.repost(hello.id());
        }
        return id;
    }

    private CmId connectLane(Lanes lanes, String server) throws InterruptedException {
        for (int attempt = 0; ; attempt++) {
            CmId id = cm.resolve(laneSpace, server, plan.port, fresh -> configure(fresh, lanes));
            QueuePair qp = id.createQueuePair(lanes.builder());
            CmEvent outcome = cm.tryConnect(id, parameters(plan.verb.fetches() ? plan.reads : 0));
            // The Linux server starts to listen again only after the barrier. A positive status is a refusal.
            if (outcome.status() > 0 && attempt < RETRIES && !hasLeft()) {
                id.close();
                Thread.sleep(RETRY_MS);
                continue;
            }
            outcome.expect(CmEvent.Type.ESTABLISHED);
            Lane lane = lanes.add(qp);
            if (laneSpace == PortSpace.UDP) {
                lanes.address(lane, outcome.addressHandle(), outcome.qpNumber(), outcome.qKey());
            }
            if (needsIntroduction()) {
                qp.post(new SendRequest()
                        .send()
                        .local(lanes.source, 0, Integer.BYTES)
                        .immediate(qp.number())
                        .to(outcome.addressHandle(), outcome.qpNumber(), outcome.qKey()));
                awaitCompletion(lanes);
            }
            return id;
        }
    }

    /** A datagram server that has to answer learns where from a first message. */
    private boolean needsIntroduction() {
        return laneSpace == PortSpace.UDP && plan.twoWay();
    }

    private void configure(CmId id, Lanes lanes) {
        id.setMaxPathMtu(lanes.mtu());
        id.setTypeOfService(plan.trafficClass);
        if (plan.timeout != null) {
            id.setAckTimeout(plan.timeout);
        }
    }

    private ConnectParameters parameters(int reads) {
        return ConnectParameters.defaults()
                .withResponderResources(reads)
                .withInitiatorDepth(reads)
                .withRetryCount(plan.retryCount);
    }

    private static Completion awaitCompletion(Lanes lanes) throws InterruptedException {
        int count;
        do {
            count = lanes.poller.poll();
        } while (count == 0);
        return lanes.poller.get(0);
    }
}
