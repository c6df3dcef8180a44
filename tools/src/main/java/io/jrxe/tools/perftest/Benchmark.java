package io.jrxe.tools.perftest;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.tools.common.Addresses;
import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.ManualQpSetup;
import io.jrxe.tools.common.QpAddress;
import io.jrxe.tools.common.SideChannel;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.Mtu;
import java.time.Duration;
import java.util.List;

/** One test from the opening to the close. The order of its barriers is that of the Linux program, step for step. */
final class Benchmark {
    private static final int DEFAULT_PERIOD_SECONDS = 5;
    private static final Duration LOST_BY_JRXE = Duration.ofMillis(250);
    private static final Duration LOST_BY_OTHERS = Duration.ofSeconds(3);

    private final PerftestOptions options;
    private final Rendezvous rendezvous;
    private final Report report;
    private final Exchange exchange;
    private final Exchange.Terms terms;
    private final List<Integer> sizes;
    private final PerftestResources resources;
    private final WarmUp warmUp;
    private final boolean sendTest;

    /** Runs the opening, which the resources depend on. */
    Benchmark(PerftestOptions options, Rendezvous rendezvous, Report report) throws InterruptedException {
        this.options = options;
        this.rendezvous = rendezvous;
        this.report = report;
        Device device = rendezvous.device();
        Mtu mtu = rendezvous.mtu(
                options.mtu == null ? null : ManualQpSetup.requireCarried(Mtu.ofBytes(options.mtu), device));
        exchange = new Exchange(rendezvous.channel(), options.isClient(), options.usesCm());
        terms = exchange.open(mtu);
        if (!terms.peerIsJrxe() && device.address().getPort() != QpAddress.ROCE_PORT) {
            throw new Failure(
                    rendezvous.channel().name() + " is not jrxe, so it sends only to UDP port 4791, and we are at "
                            + Addresses.text(device.address()));
        }
        sizes = options.sizes(terms.mtu());
        resources = new PerftestResources(options, device, rendezvous.channel(), terms, sizes.get(sizes.size() - 1));
        warmUp = new WarmUp(options, exchange);
        sendTest = options.verb == Verb.SEND;
    }

    void run() throws InterruptedException {
        rendezvous.open(resources, exchange);
        report.settings(rendezvous.device(), terms.mtu());
        connect();
        exchange.pauseWith(this::serve);
        if (options.latency) {
            measureLatency();
        } else {
            measureBandwidth();
        }
        if (!options.latency || options.verb != Verb.WRITE) {
            barrier();
        }
        rendezvous.part();
        SECONDS.sleep(options.secondsBeforeDestroy);
        report.end();
    }

    private void connect() throws InterruptedException {
        if (options.latency && !sendTest) {
            barrier();
        }
        swapAllKeys();
        for (int i = 0; i < resources.count() && !options.cmQueuePairs; i++) {
            resources.connect(resources.get(i));
        }
        rendezvous.checkRoute(terms.mtu(), resources.get(0).remote.qp().ip());
        if (sendTest) {
            barrier();
        }
        swapAllKeys();
        report.addressesAndColumns(resources);
        if (!sendTest) {
            barrier();
        }
    }

    private void measureLatency() throws InterruptedException {
        Latency traffic = new Latency(options, resources, terms.peerIsJrxe());
        for (int size : sizes) {
            Traffic.Tally tally = measure(traffic, size);
            if (options.sends()) {
                report.latency(size, tally, traffic.roundTripsNs(), traffic.samplesNs());
            }
        }
    }

    private void measureBandwidth() throws InterruptedException {
        Bandwidth traffic = new Bandwidth(options, resources, terms.peerIsJrxe() ? LOST_BY_JRXE : LOST_BY_OTHERS);
        Throughput ours = Throughput.NONE;
        for (int size : sizes) {
            Traffic.Tally tally = measure(traffic, size);
            ours = Throughput.of(size, tally, options);
            if (options.allSizes && !sendTest && startsInStep()) {
                barrier();
            }
            if (options.bidirectional && !(options.takesReceives() && options.isTimed())) {
                report.bothWays(ours, exchange.swap(ours), tally.cpuPercent());
            } else if (!isPassive()) {
                report.bandwidth(ours, tally.cpuPercent());
            }
            report.lost(traffic.lost());
            if (options.allSizes && sendTest) {
                barrier();
            }
        }
        if (!startsInStep()) {
            CpuLoad cpu = new CpuLoad(options.report.cpu);
            barrier();
            Throughput theirs = exchange.swap(ours);
            if (isPassive()) {
                report.bandwidth(theirs, cpu.sinceLastCall());
            }
        }
    }

    private Traffic.Tally measure(Traffic traffic, int size) throws InterruptedException {
        if (terms.peerIsJrxe()) {
            warmUp.run(traffic, size);
        }
        if (options.takesReceives() || (options.bidirectional && !options.endless)) {
            barrier();
        }
        if (options.endless && !isPassive()) {
            traffic.runForEver(
                    size,
                    requireNonNullElse(options.seconds, DEFAULT_PERIOD_SECONDS),
                    tally -> report.bandwidth(Throughput.of(size, tally, options), tally.cpuPercent()));
        }
        return options.seconds == null || isPassive()
                ? traffic.run(size, options.iterations)
                : traffic.runFor(size, options.seconds, options.marginSeconds());
    }

    /** Whether both ends work, and so pass a barrier before each size and report for themselves. */
    private boolean startsInStep() {
        return options.takesReceives() || options.bidirectional;
    }

    private boolean isPassive() {
        return !options.sends() && !options.receives();
    }

    /** Runs the device on this thread, as a NIC would run by itself, until the peer speaks. */
    private void serve() throws InterruptedException {
        SideChannel channel = rendezvous.channel();
        while (!channel.hasInput() && !channel.hasLeft()) {
            do {
                if (options.events) {
                    resources.doze();
                } else {
                    resources.drive();
                }
            } while (!resources.watchdog.idle());
        }
    }

    private void swapAllKeys() throws InterruptedException {
        for (int i = 0; i < resources.count(); i++) {
            resources.get(i).remote = exchange.swap(resources.get(i).local);
        }
    }

    private void barrier() throws InterruptedException {
        exchange.swap(resources.get(0).local);
    }
}
