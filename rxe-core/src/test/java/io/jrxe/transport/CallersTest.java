package io.jrxe.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.internal.Internals;
import io.jrxe.internal.sim.SimulatedCallers;
import io.jrxe.testing.Side;
import io.jrxe.testing.Simulation;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.SendRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Several blocked threads on each of two devices, in virtual time. The ACK timer is off, so nothing rescues a lost wake-up. */
class CallersTest extends Simulation {
    private static final Duration PATIENCE = Duration.ofSeconds(1);
    private static final Duration TERM = Duration.ofNanos(1_100_000);
    private static final int ECHOES = 100;

    private final SimulatedCallers callers = Internals.SIMULATOR.of(network).callers;
    private final List<Future<?>> threads = new ArrayList<>();
    private Device clients;
    private Device servers;

    @BeforeEach
    void open() {
        setup.timeout = 0;
        callers.enable();
        clients = device("10.0.0.1");
        servers = device("10.0.0.2");
    }

    @Test
    void aLoneCallersAckLeavesInTheBatchOfItsReply() throws Exception {
        startEchoes(connect(), ECHOES);
        finish();

        assertThat(servers.counter(Counter.SENT_PKTS)).isEqualTo(2 * ECHOES);
        assertThat(servers.counter(Counter.SEND_CALLS)).isLessThan(ECHOES + 10);
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 5, 16, 50})
    void everyCallerIsServedWithoutWaitingForALeaseToRunOut(int count) throws Exception {
        for (int i = 0; i < count; i++) {
            startEchoes(connect(), ECHOES);
        }
        finish();

        assertThat(network.now()).isLessThan(TERM.multipliedBy(ECHOES / 4));
    }

    @Test
    void theLeaderWakesOnlyTheFollowerWhoseResultHasComeAndEachLeavesTheNextServed() throws Exception {
        List<Side[]> pairs = List.of(connect(), connect(), connect());
        for (Side[] pair : pairs) {
            pair[1].receive(0);
            threads.add(callers.start(() -> await(pair[1])));
        }
        network.run(Duration.ofNanos(200_000));

        for (int next : new int[] {1, 0, 2}) {
            long done = threads.stream().filter(Future::isDone).count();
            pairs.get(next)[0].post(pairs.get(next)[0].request(0));
            network.run(Duration.ofNanos(200_000));

            assertThat(threads.get(next)).isDone();
            assertThat(threads.stream().filter(Future::isDone).count()).isEqualTo(done + 1);
        }
        finish();
    }

    @Test
    void aFollowerThatPromptCallersLeaveBehindIsServedWithinATerm() throws Exception {
        Side[] idle = connect();
        idle[1].receive(0);
        Future<?> follower = callers.start(() -> await(idle[1]));
        network.run(Duration.ofMillis(20)); // it has parked
        startEchoes(connect(), ECHOES);
        finish();

        idle[0].post(idle[0].request(0));
        assertThat(network.runUntil(follower::isDone, TERM)).isTrue();
    }

    @Test
    void anAckThatNoReplyFollowsLeavesSoonThoughOtherCallersKeepTheLaneBusy() throws Exception {
        for (int i = 0; i < 4; i++) {
            startEchoes(connect(), 10 * ECHOES);
        }
        Side[] oneWay = connect();
        oneWay[1].receive(0);
        network.run(TERM);
        oneWay[0].post(oneWay[0].request(0));
        Future<?> sender = callers.start(() -> await(oneWay[0]));

        assertThat(network.runUntil(sender::isDone, TERM)).isTrue();
        assertThat(threads).noneMatch(Future::isDone);
        finish();
    }

    private Side[] connect() {
        Side[] pair = {new Side(clients, QpType.RC), new Side(servers, QpType.RC)};
        Side.connect(pair[0], pair[1], setup);
        return pair;
    }

    /** Sends are unsignalled, so each wait is for a message. */
    private void startEchoes(Side[] pair, int count) {
        pair[1].receive(8);
        threads.add(callers.start(() -> {
            for (int i = 0; i < count; i++) {
                await(pair[1]);
                pair[1].receive(8);
                pair[1].post(message(pair[1]));
            }
            return null;
        }));
        threads.add(callers.start(() -> {
            for (int i = 0; i < count; i++) {
                pair[0].receive(8);
                pair[0].post(message(pair[0]));
                await(pair[0]);
            }
            return null;
        }));
    }

    private static SendRequest message(Side from) {
        return from.request(8).signalled(false);
    }

    private static Completion await(Side side) throws InterruptedException {
        Completion done = new Completion();
        assertThat(side.cq.await(done, PATIENCE)).isTrue();
        return done.check();
    }

    private void finish() throws Exception {
        assertThat(network.runUntil(() -> threads.stream().allMatch(Future::isDone), PATIENCE))
                .isTrue();
        for (Future<?> thread : threads) {
            thread.get();
        }
    }
}
