package io.jrxe.tools.perftest;

import io.jrxe.tools.common.Host;
import io.jrxe.tools.common.IbDeviceFlags;
import io.jrxe.tools.common.OtherOptions;
import io.jrxe.tools.common.TcpMeeting;
import io.jrxe.tools.common.Tool;
import picocli.CommandLine.Mixin;

/** The eight perftest programs. */
public final class Perftest extends Tool {
    @Mixin
    private PerftestOptions options;

    @Mixin
    private IbDeviceFlags ibDevice = new IbDeviceFlags();

    @Mixin
    private AddressOptions addresses = new AddressOptions();

    private Perftest(PerftestOptions options) {
        this.options = options;
    }

    public static Tool bandwidth(Verb verb) {
        return new Perftest(new PerftestOptions(verb, false));
    }

    public static Tool latency(Verb verb) {
        return new Perftest(new PerftestOptions(verb, true));
    }

    @Override
    protected boolean readsOctal() {
        return true;
    }

    @Override
    protected OtherOptions otherOptions() {
        return OtherPerftestOptions.table();
    }

    @Override
    protected void run(Host host) throws InterruptedException {
        if (options.version) {
            say("Version: %s", Exchange.VERSION);
            return;
        }
        options.check();
        ibDevice.applyTo(host);
        addresses.applyTo(host, options.usesCm());
        Report report = new Report(options, out(), err());
        Rendezvous rendezvous = options.usesCm()
                ? new CmRendezvous(options, host, report::waiting)
                : new TcpRendezvous(
                        host,
                        TcpMeeting.hold(host, options.server, options.port, addresses.wishes(host), report::waiting));
        new Benchmark(options, rendezvous, report).run();
    }
}
