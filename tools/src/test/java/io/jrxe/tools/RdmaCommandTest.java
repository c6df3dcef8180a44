package io.jrxe.tools;

import static io.jrxe.tools.Commands.PRIVATE;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Looks inside other JVMs while they work. */
@EnabledOnOs(OS.LINUX)
class RdmaCommandTest {
    @RegisterExtension
    final Commands jrxe = new Commands();

    @Test
    void aServersIdsRegionsAndCountersAreShown() {
        Program server = jrxe.spawn("rping -s -P" + PRIVATE);
        jrxe.start("rping -c -a 127.0.0.1 -v" + Commands.clientOf(server)).awaitOutput("rdma-ping-1:");
        String link = "127.0.0.1:\\d+";
        String owner = " pid " + server.pid() + " comm java\n";

        assertThat(jrxe.start("rdma res").succeeds()).containsPattern("0: " + link + ": qp 2 cm_id 2 mr \\d+" + owner);
        assertThat(show("resource show qp type RC", server))
                .matches("link " + link + "/1 lqpn \\d+ rqpn \\d+ type RC state RTS rq-psn .* sends [1-9].*" + owner);
        assertThat(show("resource show cm_id", server)).contains("state LISTEN ps TCP src-addr 127.0.0.1:7174" + owner);
        assertThat(show("resource show mr", server)).contains(" mrlen 64 ");
        assertThat(show("statistic show", server))
                .containsPattern("link " + link + "/1 sent_pkts [1-9]")
                .containsPattern("\ncm \\w+ \\w+ \\d+");
    }

    @Test
    @Tag("long")
    void tenThousandBusyQueuePairsAreListedAndGoOn() {
        String line = "ib_write_bw -q 10000 -t 2 -s 64 --run_infinitely -D 1 --warm-up 0 --output message_rate -p "
                + Commands.freeTcpPort() + PRIVATE;
        Program server = jrxe.serve(line.replace(" --output message_rate", ""));
        Program client = jrxe.spawn(line + " 127.0.0.1");
        client.awaitOutput("\\d\\.\\d{6}\n");

        long before = sends(show("resource show qp", client));
        assertThat(sends(show("resource show qp", client))).isGreaterThan(before);
        assertThat(List.of(server, client)).allMatch(Program::isRunning);
    }

    private String show(String what, Program program) {
        return jrxe.start("rdma " + what + " pid " + program.pid()).succeeds();
    }

    private static long sends(String listing) {
        assertThat(listing.lines().filter(qp -> qp.contains("type RC state RTS")))
                .hasSize(10_000);
        return PerftestTest.counter(listing, "sends");
    }
}
