package io.jrxe.tools.perftest;

import io.jrxe.tools.common.Addresses;
import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.QpAddress;
import io.jrxe.tools.common.SideChannel;
import io.jrxe.tools.common.Wiring;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.Mtu;
import java.time.Duration;
import java.util.List;

/** One test from the opening to the close. The order of its barriers is that of the Linux program, step for step. */
final class Benchmark {
    private static final Duration LOST_BY_JRXE = Duration.ofMillis(250);
    private static final Duration LOST_BY_OTHERS = Duration.ofSeconds(3);

    private final Plan plan;
    private final Rendezvous rendezvous;
    private final Report report;
    private final Exchange exchange;
    private final Exchange.Terms terms;
    private final List<Integer> sizes;
    private final Lanes lanes;
    private final WarmUp warmUp;
    private final boolean sendTest;

    /** Runs the opening, which the resources depend on. */
    Benchmark(Plan plan, Rendezvous rendezvous, Report report) throws InterruptedException {
        this.plan = plan;
        this.rendezvous = rendezvous;
        this.report = report;
        Device device = rendezvous.device();
        Mtu mtu = plan.mtu == null
                ? device.queryPort().activeMtu()
                : Wiring.requireCarried(Mtu.ofBytes(plan.mtu), device);
        exchange = new Exchange(rendezvous.channel(), plan.isClient(), plan.usesCm());
        terms = exchange.open(mtu);
        if (!terms.peerIsJrxe() && device.address().getPort() != QpAddress.ROCE_PORT) {
            throw new Failure(
                    rendezvous.channel().name() + " is not jrxe, so it sends only to UDP port 4791, and we are at "
                            + Addresses.text(device.address()));
        }
        sizes = plan.sizes(terms.mtu());
        lanes = new Lanes(plan, device, rendezvous.channel(), terms, sizes.get(sizes.size() - 1));
        warmUp = new WarmUp(plan, exchange);
        sendTest = plan.verb == Verb.SEND;
    }

    void run() throws InterruptedException {
        rendezvous.open(lanes, exchange);
        report.settings(rendezvous.device(), terms.mtu());
        connect();
        exchange.pauseWith(this::serve);
        if (plan.latency) {
            measureLatency();
        } else {
            measureBandwidth();
        }
        if (!plan.latency || plan.verb != Verb.WRITE) {
            barrier();
        }
        rendezvous.part();
        report.end();
    }

    private void connect() throws InterruptedException {
        if (plan.latency && !sendTest) {
            barrier();
        }
        swapAllKeys();
        for (int i = 0; i < lanes.count() && !plan.cmQueuePairs; i++) {
            lanes.connect(lanes.get(i));
        }
        if (sendTest) {
            barrier();
        }
        swapAllKeys();
        report.addressesAndColumns(lanes);
        if (!sendTest) {
            barrier();
        }
    }

    private void measureLatency() throws InterruptedException {
        Latency traffic = new Latency(plan, lanes, terms.peerIsJrxe());
        for (int size : sizes) {
            Traffic.Tally tally = measure(traffic, size);
            if (plan.sends()) {
                report.latency(size, tally, traffic.roundTripsNs());
            }
        }
    }

    private void measureBandwidth() throws InterruptedException {
        Bandwidth traffic = new Bandwidth(plan, lanes, terms.peerIsJrxe() ? LOST_BY_JRXE : LOST_BY_OTHERS);
        Throughput ours = Throughput.NONE;
        for (int size : sizes) {
            ours = Throughput.of(size, measure(traffic, size), plan);
            if (plan.bidirectional && plan.allSizes && !sendTest) {
                barrier();
            }
            if (plan.bidirectional && !(sendTest && plan.seconds != null)) {
                report.bandwidth(ours.plus(exchange.swap(ours)));
            } else if (!isPassive()) {
                report.bandwidth(ours);
            }
            report.lost(traffic.lost());
            if (plan.allSizes && sendTest) {
                barrier();
            }
        }
        if (!sendTest && !plan.bidirectional) {
            barrier();
            Throughput theirs = exchange.swap(ours);
            if (isPassive()) {
                report.bandwidth(theirs);
            }
        }
    }

    private Traffic.Tally measure(Traffic traffic, int size) throws InterruptedException {
        if (terms.peerIsJrxe()) {
            warmUp.run(traffic, size);
        }
        if (sendTest || plan.bidirectional) {
            barrier();
        }
        return plan.seconds == null || isPassive()
                ? traffic.run(size, plan.iterations)
                : traffic.runFor(size, plan.seconds, plan.marginSeconds());
    }

    private boolean isPassive() {
        return !plan.sends() && !plan.receives();
    }

    /** Runs the device on this thread, as a NIC would run by itself, until the peer speaks. */
    private void serve() throws InterruptedException {
        SideChannel channel = rendezvous.channel();
        while (!channel.hasInput() && !channel.hasLeft()) {
            do {
                if (plan.events) {
                    lanes.doze();
                } else {
                    lanes.drive();
                }
            } while (!lanes.watch.idle());
        }
    }

    private void swapAllKeys() throws InterruptedException {
        for (int i = 0; i < lanes.count(); i++) {
            lanes.get(i).remote = exchange.swap(lanes.get(i).local);
        }
    }

    private void barrier() throws InterruptedException {
        exchange.swap(lanes.get(0).local);
    }
}
