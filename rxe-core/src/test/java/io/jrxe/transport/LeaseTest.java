package io.jrxe.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jrxe.internal.Internals;
import io.jrxe.internal.spi.Link;
import io.jrxe.testing.Side;
import io.jrxe.testing.Simulation;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.CompletionQueue;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.QpType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * One caller that leads, on a virtual clock. The ACK timer is off, so only the end of the lease can rescue what a caller
 * leaves behind.
 */
class LeaseTest extends Simulation {
    private static final Duration BOUND = Duration.ofNanos(1_100_000);
    private static final Duration MOMENT = Duration.ofNanos(200_000);
    private static final int CALLS = 100;

    private final Completion done = new Completion();
    private int looks;
    private int refusedWatches;
    private boolean interruptsNextLook;

    @BeforeEach
    void connect() {
        setup.timeout = 0;
        b = new Side(device("10.0.0.2"), QpType.RC);
        Internals.SIMULATOR.of(network).callers.enable();
        a = new Side(device("10.0.0.1", this::countingLooks), QpType.RC);
        Side.connect(a, b, setup);
    }

    @Test
    void aPromptCallersAckWaitsForAReplyButLeavesWithinTheBound() throws InterruptedException {
        becomePrompt();
        a.receive(0);
        b.post(b.request(0));
        assertThat(a.cq.await(done, BOUND)).isTrue();
        assertThat(bHearsWithin(MOMENT)).as("the ACK is not held").isFalse();
        assertThat(bHearsWithin(BOUND.minus(MOMENT))).isTrue();
    }

    @Test
    void aRemoteReadIsServedWithinTheBoundOfTheLastCall() throws InterruptedException {
        becomePrompt();
        b.post(b.request(8).read(a.region.remote()));

        assertThat(bHearsWithin(BOUND)).isTrue();
    }

    @Test
    void anArmedHandlerIsCalledWithinTheBoundOfTheLastCall() throws InterruptedException {
        AtomicBoolean called = new AtomicBoolean();
        CompletionQueue handled = a.device.createCompletionQueue(4, Runnable::run, queue -> called.set(true));
        Side server = new Side(a.domain, handled, QpType.RC, builder -> builder);
        Side client = b.sibling();
        Side.connect(client, server, setup);
        server.receive(0);
        handled.arm();
        becomePrompt();
        client.post(client.request(0));

        assertThat(network.runUntil(called::get, BOUND)).isTrue();
    }

    @Test
    void aBlockingCallAfterSpinningOnPollBringsTheBoundBack() throws InterruptedException {
        becomePrompt();
        for (int i = 0; i < 5000; i++) {
            a.cq.poll(done);
        }
        assertThat(a.cq.await(done, Duration.ZERO)).isFalse();
        b.post(b.request(8).read(a.region.remote()));

        assertThat(bHearsWithin(BOUND)).isTrue();
    }

    @Test
    void soDoesOneThatFindsItsResultAtOnce() throws InterruptedException {
        a.post(a.request(8).write(b.region.remote()));
        settle();
        CompletionQueue idle = a.device.createCompletionQueue(1);
        for (int i = 0; i < 5000; i++) {
            idle.poll(done);
        }
        assertThat(a.cq.await(done, BOUND)).isTrue();
        b.post(b.request(8).read(a.region.remote()));

        assertThat(bHearsWithin(BOUND)).isTrue();
    }

    @Test
    void callsThatFindTheirResultsAtOnceDoNotKeepTheLease() throws InterruptedException {
        Side datagrams = new Side(a.device, QpType.UD);
        Side sink = new Side(device("10.0.0.3"), QpType.UD);
        Side.connect(datagrams, sink, setup);
        becomePrompt();
        b.post(b.request(8).read(a.region.remote()));

        boolean answered = false;
        for (int i = 0; i < 22 && !answered; i++) {
            datagrams.post(datagrams.datagram(0, sink));
            assertThat(datagrams.cq.await(done, BOUND)).isTrue();
            answered = bHearsWithin(Duration.ofNanos(50_000));
        }
        assertThat(answered).isTrue();
    }

    @Test
    void aLeaderHeedsAnInterruptWithoutHavingToSleep() {
        looks = 0;
        interruptsNextLook = true;

        assertThatThrownBy(() -> a.cq.await(done, Duration.ofDays(1))).isInstanceOf(InterruptedException.class);
        assertThat(looks).isOne();
    }

    @Test
    void aCallerThatTakesItsTimeHoldsNothingUp() throws InterruptedException {
        for (int i = 0; i < CALLS; i++) {
            a.receive(0);
            b.post(b.request(0));
            assertThat(a.cq.await(done, BOUND)).isTrue();
            assertThat(bHearsWithin(MOMENT)).isTrue();
            b.next().check();
            network.run(MOMENT);
        }
    }

    @Test
    void aCallerThatGoesAwayAsSoonAsItHasTheLeaseSeldomGetsItAgain() throws InterruptedException {
        int stalls = 0;
        for (int i = 0; i < CALLS; i++) {
            a.receive(0);
            b.post(b.request(0));
            assertThat(a.cq.await(done, BOUND)).isTrue();
            stalls += bHearsWithin(MOMENT) ? 0 : 1;
            b.next().check();
        }
        assertThat(stalls).isOne();
    }

    @Test
    void spinningIsGivenUpWhileItFindsNothing() throws InterruptedException {
        network.latency(Duration.ofNanos(200_000));
        becomePrompt();
        looks = 0;
        becomePrompt();

        assertThat(looks).isLessThan(5 * CALLS);
    }

    @Test
    void aSpinnerThatStopsIsRelievedWithinItsLongerTerm() {
        for (int i = 0; i < 5000; i++) {
            a.cq.poll(done);
        }
        b.post(b.request(8).read(a.region.remote()));

        assertThat(bHearsWithin(Duration.ofMillis(14))).isFalse();
        assertThat(bHearsWithin(BOUND)).isTrue();
    }

    @Test
    void armingAHandlerGivesTheLeaseBackAtOnce() throws InterruptedException {
        CompletionQueue handled = a.device.createCompletionQueue(4, Runnable::run, queue -> {});
        becomePrompt();
        handled.arm();
        b.post(b.request(8).read(a.region.remote()));

        assertThat(bHearsWithin(MOMENT)).isTrue();
    }

    @Test
    void aBackgroundThreadThatCannotWatchTheSocketTriesAgainEachTerm() throws InterruptedException {
        becomePrompt();
        refusedWatches = 3;
        b.post(b.request(8).read(a.region.remote()));

        assertThat(bHearsWithin(BOUND.multipliedBy(2))).isFalse();
        assertThat(bHearsWithin(BOUND.multipliedBy(2))).isTrue();
    }

    private void becomePrompt() throws InterruptedException {
        for (int i = 0; i < CALLS; i++) {
            a.post(a.request(8).write(b.region.remote()));
            assertThat(a.cq.await(done, BOUND)).isTrue();
        }
    }

    /** Unlike a wait on b, this does not tell a that its caller has gone. */
    private boolean bHearsWithin(Duration bound) {
        long heard = b.count(Counter.RCVD_PKTS);
        return network.runUntil(() -> b.count(Counter.RCVD_PKTS) > heard, bound);
    }

    private Link countingLooks(Link link) {
        return altered(link, (method, arguments, call) -> {
            if (method.equals("receive")) {
                looks++;
                if (interruptsNextLook) {
                    interruptsNextLook = false;
                    Thread.currentThread().interrupt();
                }
            } else if (method.equals("watch") && arguments[0] == Link.Watcher.BACKGROUND && refusedWatches-- > 0) {
                throw new UncheckedIOException(new IOException("No space left on device"));
            }
            return call.call();
        });
    }
}
