package io.jrxe.tools.perftest;

import io.jrxe.tools.common.Host;
import io.jrxe.tools.common.IbDeviceFlags;
import io.jrxe.tools.common.Tool;
import picocli.CommandLine.Mixin;

/** The eight perftest programs. */
public final class Perftest extends Tool {
    @Mixin
    private PerftestOptions options;

    @Mixin
    private IbDeviceFlags ibDevice = new IbDeviceFlags();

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
    protected void run(Host host) throws InterruptedException {
        if (options.version) {
            say("Version: %s", Exchange.VERSION);
            return;
        }
        options.check();
        ibDevice.applyTo(host);
        host.preferDevice(options.sourceIp);
        Report report = new Report(options, out(), err());
        Rendezvous rendezvous = options.usesCm()
                ? new CmRendezvous(options, host, report::waiting)
                : new TcpRendezvous(host, host.meet(options.server, options.port, report::waiting));
        new Benchmark(options, rendezvous, report).run();
    }
}
