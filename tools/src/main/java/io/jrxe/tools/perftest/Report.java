package io.jrxe.tools.perftest;

import io.jrxe.tools.common.Addresses;
import io.jrxe.tools.common.Failure;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.Mtu;
import java.io.PrintWriter;
import java.util.Arrays;
import java.util.Locale;
import java.util.StringJoiner;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** What a test prints, laid out as perftest lays it out, since scripts read it. */
final class Report {
    private static final String RULE = "-".repeat(87);
    private static final String STARS = "*".repeat(36);

    private final PerftestOptions options;
    private final PrintWriter out;
    private final PrintWriter err;
    private final ReportOptions style;
    private final double unitsPerMicrosecond;
    private final JsonReport json = new JsonReport();
    private @Nullable String shortfall;

    Report(PerftestOptions options, PrintWriter out, PrintWriter err) {
        this.options = options;
        style = options.report;
        unitsPerMicrosecond = style.unitsPerMicrosecond();
        this.out = out;
        this.err = err;
    }

    void waiting() {
        line("%n%s%n* Waiting for client to connect... *%n%s", STARS, STARS);
    }

    void settings(Device device, Mtu mtu) {
        String title = options.verb.title
                + (options.immediate ? "_imm" : "")
                + (options.verb == Verb.ATOMIC ? " " + options.atomic : "")
                + (options.bidirectional ? " Bidirectional" : "")
                + (options.postList > 1 ? " Post List" : "")
                + (options.latency ? " Latency Test" : " BW Test");
        json.setting("test", title.replace(' ', '_'));
        line("%s%n%20s%s", RULE, "", title);
        line(
                " Dual-port       : %s\t\tDevice         : %s",
                json.setting("Dual_port", "OFF"),
                json.setting("Device", Addresses.text(device.address().getAddress())));
        line(
                " Number of qps   : %s\t\tTransport type : %s",
                json.setting("Number_of_qps", options.queuePairs), json.setting("Transport_type", "IB"));
        line(
                " Connection type : %s\t\tUsing SRQ      : %s",
                json.setting("Connection_type", options.type), json.setting("Using_SRQ", onOff(options.sharedQueue)));
        if (options.leads() || options.bidirectional) {
            line(" TX depth        : %s", json.setting("TX_depth", options.sendDepth()));
        }
        if (options.postList > 1) {
            line(" Post List       : %s", json.setting("Post_List", options.postList));
        }
        if (options.receiveList > 1) {
            line(" Recv Post List  : %s", json.setting("Recv_Post_List", options.receiveList));
        }
        if (options.receives()) {
            line(" RX depth        : %s", json.setting("RX_depth", options.receiveDepth()));
        }
        if (!options.latency) {
            line(" CQ Moderation   : %s", json.setting("CQ_Moderation", options.moderation()));
        }
        line(" Mtu             : %s[B]", json.setting("Mtu", mtu.bytes()));
        line(" Link type       : %s", json.setting("Link_type", "Ethernet"));
        if (options.verb.fetches()) {
            line(" Outstand reads  : %s", json.setting("Outstand_reads", options.reads));
        } else {
            line(" Max inline data : %s[B]", json.setting("Max_inline_data", options.inline));
        }
        line(" rdma_cm QPs\t : %s", json.setting("rdma_cm_QPs", onOff(options.cmQueuePairs)));
        line(" Data ex. method : %s", json.setting("Data_ex_method", options.usesCm() ? "rdma_cm" : "Ethernet"));
        line(RULE);
    }

    void addressesAndColumns(PerftestResources resources) {
        for (int i = 0; i < resources.count(); i++) {
            address("local", resources.get(i).local);
        }
        for (int i = 0; i < resources.count(); i++) {
            address("remote", resources.get(i).remote);
        }
        line(RULE);
        columns();
    }

    void bandwidth(Throughput result, double cpuPercent) {
        json.beginResult(result.size(), result.iterations());
        json.figure("BW_peak", result.peak());
        json.figure("BW_average", result.average());
        json.figure("MsgRate", result.messageRate());
        row(result, cpuColumn(cpuPercent));
        only(style.output == ReportOptions.Output.BANDWIDTH ? result.average() : result.messageRate());
        if (result.average() < style.leastBandwidth || result.messageRate() < style.leastMessageRate) {
            shortfall = (result.average() < style.leastBandwidth ? "the bandwidth" : "the message rate") + " at "
                    + result.size() + " bytes is below its limit";
        }
    }

    void bothWays(Throughput ours, Throughput theirs, double cpuPercent) {
        bandwidth(ours.plus(theirs), cpuPercent);
        if (style.both && !options.allSizes) {
            line("%s%n%n Local results: %n%s", RULE, RULE);
            columns();
            row(ours, cpuText(cpuPercent));
            line("%s%n%n Remote results: %n%s", RULE, RULE);
            columns();
            row(theirs, cpuText(cpuPercent));
        }
    }

    void latency(int size, Traffic.Tally tally, Histogram roundTripsNs, long[] samplesNs) {
        // A ping-pong reports half the round trip; a READ or an atomic, all of it.
        double nsPerUnit = (options.verb.fetches() ? 1000 : 2000) / unitsPerMicrosecond;
        json.beginResult(size, tally.messages());
        if (options.seconds != null) {
            double average = tally.elapsedNs() / nsPerUnit / tally.messages();
            line(
                    " %-7d       %d            %-7.2f        %-7.2f%s",
                    size,
                    tally.messages(),
                    json.figure("t_avg", average),
                    json.figure("tps_average", tally.perSecond()),
                    cpuColumn(tally.cpuPercent()));
            only(average);
            return;
        }
        if (style.listsSamples()) {
            samples(samplesNs, nsPerUnit);
        }
        line(
                " %-7d %d          %-7.2f        %-7.2f      %-7.2f  \t       %-7.2f     \t%-7.2f\t\t%-7.2f \t\t%-7.2f%s",
                size,
                tally.messages(),
                json.figure("t_min", roundTripsNs.getMinValue() / nsPerUnit),
                json.figure("t_max", roundTripsNs.getMaxValue() / nsPerUnit),
                json.figure("t_typical", roundTripsNs.getValueAtPercentile(50) / nsPerUnit),
                json.figure("t_avg", roundTripsNs.getMean() / nsPerUnit),
                json.figure("t_stdev", roundTripsNs.getStdDeviation() / nsPerUnit),
                json.figure("percentile_99", roundTripsNs.getValueAtPercentile(99) / nsPerUnit),
                json.figure("percentile_99.9", roundTripsNs.getValueAtPercentile(99.9) / nsPerUnit),
                cpuColumn(tally.cpuPercent()));
        only(roundTripsNs.getMean() / nsPerUnit);
    }

    void lost(long messages) {
        if (messages > 0) {
            err.println(" " + messages + " messages were lost: " + options.type + " neither resends nor slows down");
        }
    }

    void end() {
        line(RULE);
        if (style.json) {
            json.write(style.jsonFile);
        }
        if (shortfall != null) {
            throw new Failure(shortfall);
        }
    }

    /** As in perftest, the headings say usec with -C too. */
    private void columns() {
        String cpu = style.cpu ? "    CPU_Util[%]" : "";
        if (!options.latency) {
            line(
                    " #bytes     #iterations    BW peak[%1$s/sec]    BW average[%1$s/sec]   MsgRate[Mpps]%2$s",
                    style.gigabits ? "Gb" : "MB", cpu);
        } else if (options.sends() && options.seconds != null) {
            line(" #bytes        #iterations       t_avg[usec]    tps average%s", cpu);
        } else if (options.sends()) {
            line(
                    " #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    t_avg[usec]    t_stdev[usec]"
                            + "   99%% percentile[usec]   99.9%% percentile[usec] %s",
                    cpu);
        }
    }

    private void row(Throughput result, String cpu) {
        line(
                style.gigabits && result.average() < 0.1
                        ? " %-7d    %d           %-7.6f            %-7.6f            %-7.6f%s"
                        : " %-7d    %-10d       %-7.2f            %-7.2f\t\t   %-7.6f%s",
                result.size(),
                result.iterations(),
                result.peak(),
                result.average(),
                result.messageRate(),
                cpu);
    }

    private String cpuColumn(double percent) {
        return cpuText(style.cpu ? json.figure("CPU_util", percent) : 0);
    }

    private String cpuText(double percent) {
        return style.cpu ? String.format(Locale.ROOT, "\t    %-3.2f", percent) : "";
    }

    private void samples(long[] samplesNs, double nsPerUnit) {
        if (style.unsorted) {
            list(samplesNs, nsPerUnit);
        }
        if (style.sorted) {
            Arrays.sort(samplesNs);
            list(samplesNs, nsPerUnit);
        }
        line(RULE);
        columns();
    }

    private void list(long[] samplesNs, double nsPerUnit) {
        out.println(style.cycles ? "#, cycles" : "#, usec");
        for (int i = 0; i < samplesNs.length; i++) {
            out.println(String.format(Locale.ROOT, "%d, %g", i + 1, samplesNs[i] / nsPerUnit));
        }
    }

    private void address(String side, PerftestDest keys) {
        line(
                " %s address: LID %s QPN 0x%04x PSN 0x%04x%s%s",
                side,
                keys.qp().lid() == 0 ? "0000" : "0x%02x".formatted(keys.qp().lid()),
                keys.qp().qpNumber(),
                keys.qp().psn(),
                options.verb == Verb.READ ? " OUT 0x%02x".formatted(keys.readSlots()) : "",
                options.verb == Verb.READ || options.verb == Verb.WRITE
                        ? " RKey 0x%06x VAddr 0x%014x".formatted(keys.key(), keys.address())
                        : "");
        StringJoiner gid = new StringJoiner(":");
        for (byte part : keys.qp().gid()) {
            gid.add(String.format(Locale.ROOT, "%02d", part & 0xff));
        }
        line(" GID: %s", gid);
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private void line(String format, Object... arguments) {
        if (style.output == null) {
            out.println(String.format(Locale.ROOT, format, arguments));
        }
    }

    private void only(double figure) {
        if (style.output != null) {
            out.println(String.format(Locale.ROOT, "%f", figure));
        }
    }

    private static String onOff(boolean on) {
        return on ? "ON" : "OFF";
    }
}
