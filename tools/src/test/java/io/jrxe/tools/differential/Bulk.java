package io.jrxe.tools.differential;

import static io.jrxe.tools.differential.Operations.ALL;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.tools.differential.ScenarioEnd.Memory;
import io.jrxe.tools.linux.Elapsed;
import io.jrxe.tools.linux.LinuxPeer;
import io.jrxe.verbs.Counter;
import java.io.IOException;
import java.io.UncheckedIOException;

/** Moves long messages between jrxe and Linux on one connection, checks every byte, and prints the time taken. */
record Bulk(LinuxPeer linux, boolean jrxeRequests, String conditions) {
    private static final int PATIENCE_MS = 120_000;

    /** rxe waits out a timeout for most losses, and never gives up. jrxe probes sooner, but stops after seven. */
    String timeoutForLoss() {
        return jrxeRequests ? "timeout=18" : "timeout=13";
    }

    /** Does each operation {@code count} times, and returns how many gaps jrxe saw as responder. */
    long run(String settings, int count, int size, String... operations) {
        try (Agent theirs = new LinuxAgent(linux, false);
                JrxeAgent ours = new JrxeAgent(linux.local())) {
            Scenario scenario = Scenario.of("bulk", settings + " mtu=4096", "", (requester, responder) -> {
                for (String operation : operations) {
                    transfer(requester, responder, operation, count, size);
                }
            });
            assertThat(jrxeRequests ? scenario.run(ours, theirs) : scenario.run(theirs, ours))
                    .contains("requester: none", "responder: none", "requester: state RTS", "responder: state RTS");
            return ours.device().counter(Counter.OUT_OF_SEQ_REQUEST);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void transfer(ScenarioEnd requester, ScenarioEnd responder, String operation, int count, int size) {
        Memory local = requester.region(count * size, ALL);
        Memory remote = responder.region(count * size, ALL);
        String expected = operation.equals("read") ? responder.sum(remote) : requester.sum(local);
        int receives = operation.equals("send") ? count : 0;
        for (int i = 0; i < receives; i++) {
            responder.receive(remote.slice(i * size, size));
        }
        String title = "%s, %s requests, %s of %d x %d KiB"
                .formatted(conditions, jrxeRequests ? "jrxe" : "Linux", operation, count, size >> 10);
        Elapsed.print(title, () -> {
            for (int i = 0; i < count; i++) {
                requester.post(
                        operation,
                        local.slice(i * size, size),
                        remote.slice(i * size, size).remote());
            }
            succeeds(requester, operation, count);
        });
        succeeds(responder, "receive", receives);
        assertThat(requester.sum(local)).isEqualTo(expected);
        assertThat(responder.sum(remote)).isEqualTo(expected);
    }

    private static void succeeds(ScenarioEnd end, String operation, int count) {
        for (int i = 0; i < count; i++) {
            assertThat(end.ask("poll ms=" + PATIENCE_MS))
                    .as("%s %d", operation, i)
                    .contains("status=0 ");
        }
    }
}
