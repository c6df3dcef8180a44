package io.jrxe.tools.perftest;

import io.jrxe.tools.common.Host;
import io.jrxe.tools.common.IbDeviceFlags;
import io.jrxe.tools.common.Tool;
import picocli.CommandLine.Mixin;

/** The eight perftest programs. */
public final class Perftest extends Tool {
    @Mixin
    private Plan plan;

    @Mixin
    private IbDeviceFlags ibDevice = new IbDeviceFlags();

    private Perftest(Plan plan) {
        this.plan = plan;
    }

    public static Tool bandwidth(Verb verb) {
        return new Perftest(new Plan(verb, false));
    }

    public static Tool latency(Verb verb) {
        return new Perftest(new Plan(verb, true));
    }

    @Override
    protected void run(Host host) throws InterruptedException {
        if (plan.version) {
            say("Version: %s", Exchange.VERSION);
            return;
        }
        plan.check();
        ibDevice.applyTo(host);
        host.preferDevice(plan.sourceIp);
        Report report = new Report(plan, out(), err());
        Rendezvous rendezvous = plan.usesCm()
                ? new CmRendezvous(plan, host, report::waiting)
                : new TcpRendezvous(host.meet(plan.server, plan.port, report::waiting));
        new Benchmark(plan, rendezvous, report).run();
    }
}
