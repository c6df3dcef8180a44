package io.jrxe.tools.differential;

import static io.jrxe.tools.differential.Operations.ALL;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.tools.differential.ScenarioEnd.Memory;
import io.jrxe.tools.linux.AgainstLinux;
import io.jrxe.tools.linux.LinuxPeer;
import io.jrxe.verbs.Counter;
import java.io.IOException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Linux repeats a READ that jrxe has answered, and whose key has been withdrawn since. */
@AgainstLinux
class RepeatedReadLinuxTest {
    @Test
    void ifTheAnswerWasLostTheReadIsRefused(LinuxPeer linux) throws IOException {
        assertThat(run(linux, () -> linux.dropArrivals())).contains("requester: id=1 REM_ACCESS_ERR");
    }

    @Test
    void ifTheRepeatWasOnlyLateItsNakHarmsNobody(LinuxPeer linux) throws IOException {
        assertThat(run(linux, () -> linux.delayPackets(700)))
                .contains("requester: id=1 SUCCESS", "requester: state RTS", "responder: state RTS");
    }

    private static String run(LinuxPeer linux, Supplier<Runnable> impair) throws IOException {
        try (Agent theirs = new LinuxAgent(linux, false);
                JrxeAgent ours = new JrxeAgent(linux.local())) {
            Scenario.Script script = (requester, responder) -> {
                Memory window = responder.window(2, responder.region(64, ALL), "read");
                Memory local = requester.region(64, ALL);
                Runnable mend = impair.get();
                requester.post("read", local, window.remote());
                awaitSent(ours, 1);
                responder.post("invalidate", "", "invalidate=" + window.key());
                responder.completes(1);
                awaitSent(ours, ours.device().counter(Counter.SENT_PKTS) + 1);
                mend.run();
                requester.completes(1);
            };
            return Scenario.of("repeated READ", "timeout=16", "", script).run(theirs, ours);
        }
    }

    private static void awaitSent(JrxeAgent agent, long packets) {
        while (agent.device().counter(Counter.SENT_PKTS) < packets
                && !Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(100_000);
        }
    }
}
