package io.jrxe.bench.compare;

import static io.jrxe.bench.compare.Contender.AERON;
import static io.jrxe.bench.compare.Contender.FABRIC_RXD;
import static io.jrxe.bench.compare.Contender.FABRIC_TCP;
import static io.jrxe.bench.compare.Contender.FLOOR;
import static io.jrxe.bench.compare.Contender.JRXE;
import static io.jrxe.bench.compare.Contender.NETTY;
import static io.jrxe.bench.compare.Contender.UCX;

import io.jrxe.bench.rivals.Workload;
import io.jrxe.bench.run.Metric;
import io.jrxe.bench.run.Series;
import io.jrxe.bench.run.Trial;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** One workload, and every contender that can run it. */
record Comparison(String name, String title, List<Metric> metrics, Map<Contender, Series> entries) {
    static List<Comparison> all(Programs programs) {
        return List.of(
                of("lat", "64 B latency, polling", Metric.TYPICAL, Metric.P99)
                        .enter(FLOOR, programs.baseline("udp_lat_spin_p50"))
                        .enter(JRXE, programs.jrxe("ib_send_lat -s 64"))
                        .enter(NETTY, programs.netty(Workload.SPINNING_PING_PONG))
                        .enter(AERON, programs.aeron(Workload.SPINNING_PING_PONG))
                        .enter(UCX, programs.baseline("ucx_lat_spin_p50", "ucx_lat_spin_p99"))
                        .enter(FABRIC_TCP, programs.baseline("fi_tcp_lat_mean"))
                        .enter(FABRIC_RXD, programs.baseline("fi_rxd_lat_mean")),
                of("lat-block", "64 B latency, blocking", Metric.TYPICAL)
                        .enter(FLOOR, programs.baseline("udp_lat_block_p50"))
                        .enter(JRXE, programs.jrxe("ib_send_lat -s 64 -e"))
                        .enter(NETTY, programs.netty(Workload.BLOCKING_PING_PONG))
                        .enter(UCX, programs.baseline("ucx_lat_block_p50")),
                bulk(programs, "1m", "1 MiB messages", Workload.STREAM_1M),
                bulk(programs, "64k", "64 KiB messages", Workload.STREAM_64K),
                of("rate-list", "64 B messages, 64 at a time", Metric.RATE)
                        .enter(FLOOR, programs.baseline("udp_rate_gso"))
                        .enter(JRXE, programs.jrxe("ib_write_bw -s 64 -l 64 -t 512"))
                        .enter(NETTY, programs.netty(Workload.STREAM_64))
                        .enter(AERON, programs.aeron(Workload.STREAM_64))
                        .enter(UCX, programs.baseline("ucx_rate")));
    }

    static Comparison of(String name, String title, Metric... metrics) {
        return new Comparison(name, title, List.of(metrics), new EnumMap<>(Contender.class));
    }

    Comparison enter(Contender contender, Trial trial) {
        entries.put(contender, new Series(name + ", " + contender.title(), trial));
        return this;
    }

    private static Comparison bulk(Programs programs, String size, String title, Workload workload) {
        return of("write-" + size, title, Metric.BANDWIDTH)
                .enter(FLOOR, programs.baseline("udp_bw_gso_mtu4096_" + size))
                .enter(JRXE, programs.jrxe("ib_write_bw -s " + workload.size()))
                .enter(NETTY, programs.netty(workload))
                .enter(AERON, programs.aeron(workload))
                .enter(UCX, programs.baseline("ucx_tag_bw_" + size + "_tuned"))
                .enter(FABRIC_TCP, programs.baseline("fi_tcp_pingpong_" + size))
                .enter(FABRIC_RXD, programs.baseline("fi_rxd_pingpong_" + size));
    }
}
