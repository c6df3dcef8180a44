package io.jrxe.tools.differential;

import static io.jrxe.tools.differential.Operations.ALL;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.tools.differential.ScenarioEnd.Memory;
import io.jrxe.tools.linux.AgainstLinux;
import io.jrxe.tools.linux.LinuxPeer;
import io.jrxe.verbs.Counter;
import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Long messages between jrxe and Linux. */
@AgainstLinux
class BulkLinuxTest {
    private static final int MIB = 1 << 20;
    private static final int PATIENCE_MS = 120_000;

    @ParameterizedTest(name = "jrxe is the requester: {0}")
    @ValueSource(booleans = {true, false})
    void tenWritesAndTenReadsSurviveLoss(boolean jrxeRequests, LinuxPeer linux) throws IOException {
        linux.losePackets(2);
        long gapsBefore = linux.counters().get("out_of_seq_request");
        // rxe waits out a timeout for most losses, and never gives up. jrxe probes sooner, but stops after seven.
        String settings = jrxeRequests ? "timeout=18" : "timeout=13";
        long gapsHere = run(linux, jrxeRequests, settings, (requester, responder) -> {
            transfer(requester, responder, "write", 10, MIB);
            transfer(requester, responder, "read", 10, MIB);
        });
        long gaps = jrxeRequests ? linux.counters().get("out_of_seq_request") - gapsBefore : gapsHere;
        assertThat(gaps).as("gaps that the responder saw").isGreaterThan(10);
    }

    @ParameterizedTest(name = "jrxe is the requester: {0}")
    @ValueSource(booleans = {true, false})
    void oneReadOf256MiB(boolean jrxeRequests, LinuxPeer linux) throws IOException {
        run(linux, jrxeRequests, "", (requester, responder) -> transfer(requester, responder, "read", 1, 256 * MIB));
    }

    /** Returns how many gaps jrxe saw as responder. */
    private static long run(LinuxPeer linux, boolean jrxeRequests, String settings, Scenario.Script script)
            throws IOException {
        try (Agent theirs = new LinuxAgent(linux, false);
                JrxeAgent ours = new JrxeAgent(linux.local())) {
            Scenario scenario = Scenario.of("bulk", settings + " mtu=4096", "", script);
            assertThat(jrxeRequests ? scenario.run(ours, theirs) : scenario.run(theirs, ours))
                    .contains("requester: state RTS", "responder: state RTS");
            return ours.device().counter(Counter.OUT_OF_SEQ_REQUEST);
        }
    }

    private static void transfer(ScenarioEnd requester, ScenarioEnd responder, String operation, int count, int size) {
        Memory local = requester.region(count * size, ALL);
        Memory remote = responder.region(count * size, ALL);
        String expected = operation.equals("read") ? responder.sum(remote) : requester.sum(local);
        for (int i = 0; i < count; i++) {
            requester.post(
                    operation,
                    local.slice(i * size, size),
                    remote.slice(i * size, size).remote());
        }
        for (int i = 0; i < count; i++) {
            assertThat(requester.ask("poll ms=" + PATIENCE_MS))
                    .as("%s %d", operation, i)
                    .contains("status=0 ");
        }
        assertThat(requester.sum(local)).isEqualTo(expected);
        assertThat(responder.sum(remote)).isEqualTo(expected);
    }
}
