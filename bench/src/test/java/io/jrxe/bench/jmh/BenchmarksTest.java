package io.jrxe.bench.jmh;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collection;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.openjdk.jmh.results.RunResult;

class BenchmarksTest {
    /** Speed is not judged here. The benchmarks check their own work, and fail the run if it was not done. */
    @Test
    void everyBenchmarkRunsWithEveryParameter() {
        System.setProperty("jmh.ignoreLock", "true");
        Collection<RunResult> results = Benchmarks.run(List.of("-f 0 -wi 0 -i 1 -r 5ms -v SILENT".split(" ")));

        assertThat(results)
                .allSatisfy(result ->
                        assertThat(result.getPrimaryResult().getScore()).isPositive());
        assertThat(Benchmarks.table(results).toString())
                .contains(
                        "| EndpointCalls.echo | size=64 |",
                        "| EndpointCalls.read | size=4096 |",
                        "| ChannelCalls.echo | size=65536 |",
                        "| SystemCalls.sendAndReceive | packets=15 size=4096 |",
                        "| Stage.OutOfOrder.request | mtu=4096 size=65536 |",
                        "| TwoLanes.twoConnections | devices=one |",
                        "| Headers.decode |",
                        "| Headers.encode |",
                        "| Icrcs.checkUnknownId | size=4096 |",
                        "| Keys.lookUp | regions=10000 |",
                        "| Stage.RequestToPackets.request | mtu=4096 size=65536 |",
                        "| Stage.PacketsToMemory.request | mtu=4096 size=64 |",
                        "| Stage.AckToCompletion.request | mtu=4096 size=4096 |",
                        "| PostToPoll.request | link=memory mtu=4096 size=65536 verb=READ |",
                        "| PostToPoll.request | link=socket mtu=4096 size=64 verb=SEND |");
    }
}
