package io.jrxe.transport;

import io.jrxe.sim.SimulatedNetwork;
import io.jrxe.testing.QpSetup;
import io.jrxe.testing.Side;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.SendRequest;
import io.jrxe.verbs.WorkOpcode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A simulated link with a rate, and bulk flows over it to one host. Reordered packets are a quarter of an RTT late. */
final class Bottleneck implements AutoCloseable {
    private static final int DEPTH = 16;

    record Shape(int mbit, double rttMs, int queueKb, double loss, double reordering, Mtu mtu) {
        long bytesInFlight() {
            return (long) (mbit * 125 * rttMs);
        }
    }

    final SimulatedNetwork network;
    final DeviceOptions.Builder options = DeviceOptions.builder();
    final List<Flow> flows = new ArrayList<>();
    private final Shape shape;
    private final QpSetup setup = new QpSetup();
    private Device sink;
    private long bitsPerSecond;
    private long sentBytes;

    Bottleneck(long seed, Shape shape) {
        this.shape = shape;
        Duration rtt = Duration.ofNanos((long) (shape.rttMs * 1e6));
        network = SimulatedNetwork.create(seed)
                .latency(rtt.dividedBy(2))
                .jitter(Duration.ofNanos(50_000))
                .queue(shape.queueKb * 1024L)
                .loss(shape.loss)
                .reordering(shape.reordering, rtt.dividedBy(4));
        network.observe(packet -> sentBytes += packet.payload().length);
        setRate(shape.mbit);
        setup.mtu = shape.mtu;
        setup.timeout = 18;
        setup.reads = DEPTH;
    }

    void setRate(int mbit) {
        bitsPerSecond = mbit * 1_000_000L;
        network.rate(bitsPerSecond);
    }

    /** Starts a flow from a new host, of messages so long that the send queue never limits it. */
    Flow start(WorkOpcode work) {
        sink = sink == null ? open("10.0.0.100") : sink;
        Side from = new Side(open("10.0.0." + (flows.size() + 1)), QpType.RC);
        Side to = new Side(sink, QpType.RC);
        Side.connect(from, to, setup);
        int length = (int) Math.max(64 << 10, shape.bytesInFlight() / 3);
        Flow flow = work == WorkOpcode.READ ? new Flow(to, from, work, length) : new Flow(from, to, work, length);
        flows.add(flow);
        return flow;
    }

    /** Runs the flows, and sets their shares for that time. Returns the bytes sent for each one delivered. */
    double run(Duration time) {
        long sentBefore = sentBytes;
        flows.forEach(flow -> flow.bytes = 0);
        for (Duration end = network.now().plus(time); network.now().compareTo(end) < 0; ) {
            network.run(Duration.ofNanos(500_000));
            flows.forEach(Flow::refill);
        }
        flows.forEach(flow -> flow.share = flow.bytes * 8e9 / time.toNanos() / bitsPerSecond);
        return (double) (sentBytes - sentBefore)
                / flows.stream().mapToLong(flow -> flow.bytes).sum();
    }

    @Override
    public void close() {
        network.close();
    }

    private Device open(String address) {
        return network.newHost(address).openDevice(Side.ip(address), options.build());
    }

    static final class Flow {
        final Side requester;

        /** Its goodput over the link's rate, in the last run. */
        double share;

        private final Side responder;
        private final SendRequest request;
        private final Completion completion = new Completion();
        private final int length;
        private long bytes;

        private Flow(Side requester, Side responder, WorkOpcode work, int length) {
            this.requester = requester;
            this.responder = responder;
            this.length = length;
            requester.allocate(length);
            responder.allocate(length);
            request = requester.request(length);
            if (work == WorkOpcode.READ) {
                request.read(responder.region.remote());
            } else if (work == WorkOpcode.WRITE) {
                request.write(responder.region.remote());
            }
            for (int i = 0; i < DEPTH; i++) {
                post(work == WorkOpcode.SEND);
            }
        }

        private void refill() {
            while (requester.cq.poll(completion)) {
                bytes += length;
                post(completion.check().opcode() == WorkOpcode.SEND);
            }
            while (responder.cq.poll(completion)) {
                completion.check();
            }
        }

        private void post(boolean needsReceive) {
            if (needsReceive) {
                responder.receive(length);
            }
            requester.qp.post(request);
        }
    }
}
