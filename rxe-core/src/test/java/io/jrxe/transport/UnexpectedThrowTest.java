package io.jrxe.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.testing.MemoryUse;
import io.jrxe.testing.Side;
import io.jrxe.testing.Simulation;
import io.jrxe.verbs.AsyncEvent;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The engine calls its link from every kind of work, so that is where an error is thrown at it, at each call in turn. */
class UnexpectedThrowTest extends Simulation {
    private static final Set<String> FROM_THE_ENGINE = Set.of("receive", "inbox", "maxSegments", "send", "address");

    private long callsLeft = -1;

    @Override
    protected Device device(String address) {
        return device(
                address,
                link -> altered(link, (method, arguments, call) -> {
                    if (FROM_THE_ENGINE.contains(method) && callsLeft-- == 0) {
                        throw new InternalError("late");
                    }
                    return call.call();
                }));
    }

    @ParameterizedTest
    @EnumSource(names = {"SEND", "WRITE", "READ", "FETCH_AND_ADD"})
    void atMostOneConnectionFailsAndNothingReachesTheLoop(MemoryUse use) {
        options.window(4096); // so that the loop sends most of each message
        pair(QpType.RC);
        int failures = 0;
        for (int step = 0; step == 0 || callsLeft < 0; step++) {
            callsLeft = -1;
            Side[] requesters = {a.sibling(), a.sibling()};
            Side[] responders = {b.sibling(), b.sibling()};
            for (int i = 0; i < 2; i++) {
                Side.connect(requesters[i], responders[i], setup);
                (use.copiesToPeer() ? requesters : responders)[i].fill(step + i);
                network.dropOnce(packet -> packet.psn() == setup.psn); // so that timers take part
                requesters[i].post(use.prepare(requesters[i].region, responders[i], responders[i].region));
            }
            callsLeft = step;
            network.runUntilQuiet();
            long unused = callsLeft;
            callsLeft = -1;

            int failed = 0;
            for (int i = 0; i < 2; i++) {
                Completion completion = requesters[i].next();
                requesters[i].expectCompletions();
                int moved = completion.isSuccess() ? (int) completion.length() : 0;
                assertThat(requesters[i].bytes(0, moved)).isEqualTo(responders[i].bytes(0, moved));
                if (Stream.of(requesters[i], responders[i]).anyMatch(side -> side.qp.state() == QpState.ERR)) {
                    assertThat(requesters[i].qp.failure() + responders[i].qp.failure())
                            .contains("InternalError: late");
                    (String.valueOf(requesters[i].qp.failure()).contains("late") ? a : b)
                            .expectEvents(AsyncEvent.Type.QP_FATAL);
                    failed++;
                }
                requesters[i].cq.close();
                responders[i].cq.close();
            }
            assertThat(failed)
                    .as("the connections that failed at call %d", step)
                    .isLessThan(2);
            failures += failed;
            callsLeft = unused;
        }
        callsLeft = -1;
        assertThat(failures).isPositive();
        assertThat(log.lines).anyMatch(line -> line.contains("InternalError: late"));
    }
}
