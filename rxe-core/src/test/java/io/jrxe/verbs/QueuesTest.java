package io.jrxe.verbs;

import static io.jrxe.testing.Op.SEND_FIRST;
import static io.jrxe.testing.Op.SEND_LAST;
import static io.jrxe.testing.Op.SEND_ONLY;
import static io.jrxe.testing.Side.assertRefused;
import static io.jrxe.verbs.AsyncEvent.Type.CQ_ERROR;
import static io.jrxe.verbs.AsyncEvent.Type.LAST_WQE_REACHED;
import static io.jrxe.verbs.AsyncEvent.Type.QP_FATAL;
import static io.jrxe.verbs.AsyncEvent.Type.SRQ_LIMIT_REACHED;
import static io.jrxe.verbs.QpState.ERR;
import static io.jrxe.verbs.QpState.RTS;
import static java.time.Duration.ZERO;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.jrxe.testing.Frame;
import io.jrxe.testing.Side;
import io.jrxe.testing.Simulation;
import io.jrxe.verbs.RdmaException.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Completion queues, their channels, and shared receive queues. */
class QueuesTest extends Simulation {
    private CompletionChannel channel;
    private int psn = setup.psn;

    @Test
    void armingReportsTheNextEntryOnceAndNotThoseBeforeIt() throws InterruptedException {
        scriptWithChannel(8);
        deliver(false);
        a.cq.arm();
        assertThat(channel.await(ofMillis(1))).isNull();

        deliver(false);
        assertThat(channel.await(ZERO)).isSameAs(a.cq);
        deliver(false);
        assertThat(channel.await(ZERO)).isNull();
        Completion[] two = Completion.array(2);
        assertThat(List.of(a.cq.poll(two), a.cq.poll(two), a.cq.poll(two))).containsExactly(2, 1, 0);
        assertThat(two).extracting(Completion::id).containsExactly(3L, 2L);
    }

    @Test
    void solicitedArmingWaitsForASolicitedReceiveOrAFailure() throws InterruptedException {
        scriptWithChannel(8);
        a.cq.armSolicited();
        deliver(false);
        assertThat(channel.await(ZERO)).isNull();
        deliver(true);
        assertThat(channel.await(ZERO)).isSameAs(a.cq);

        a.cq.arm();
        a.cq.armSolicited();
        deliver(false);
        assertThat(channel.await(ZERO)).as("any overrides solicited").isSameAs(a.cq);

        a.cq.armSolicited();
        a.post(a.request(1));
        assertThat(channel.await(ofSeconds(1))).isSameAs(a.cq);
        assertThat(a.qp.state()).isEqualTo(ERR);
    }

    @Test
    void aClosedQueueTakesItsEventAndItsQueuePairsWithIt() throws InterruptedException {
        scriptWithChannel(8);
        a.cq.arm();
        deliver(false);
        a.cq.close();
        assertThat(channel.await(ZERO)).isNull();
        assertThat(a.qp.isClosed()).isTrue();
        assertThatIllegalStateException()
                .isThrownBy(a.device.createCompletionQueue(1)::arm)
                .withMessageContaining("no channel");
    }

    @Test
    void aHandlerMayCallBackInAndItsFailureHarmsNobody() {
        Device device = device("10.0.0.1");
        List<Long> handled = new ArrayList<>();
        CompletionQueue cq = device.createCompletionQueue(8, Runnable::run, queue -> {
            Completion done = new Completion();
            queue.arm();
            while (queue.poll(done)) {
                handled.add(done.id());
            }
            if (handled.size() == 1) {
                throw new IllegalStateException("a handler's bug");
            }
            throw new AssertionError("and a worse one");
        });
        a = toPeer(new Side(device.createProtectionDomain(), cq, QpType.RC, builder -> builder), RTS);
        cq.arm();
        deliver(false);
        deliver(false);
        assertThat(handled).containsExactly(1L, 2L);
        assertThat(log.lines).hasSize(2);
        expect("ACK 100", "ACK 101");
    }

    @Test
    void anOverrunFailsTheQueuesUsersAndIsToldAfterTheEntriesThatFit() {
        scriptWithChannel(2);
        Side bystander = toPeer(a.sibling(), RTS);
        Side sharer = toPeer(a.sibling(builder -> builder.sendCompletionQueue(a.cq)), RTS);
        deliver(false);
        deliver(false);
        a.expectEvents();
        deliver(false);

        assertThat(a.expectEvents(CQ_ERROR, QP_FATAL, QP_FATAL))
                .map(AsyncEvent::source)
                .containsExactlyInAnyOrder(a.cq, a.qp, sharer.qp);
        assertThat(Stream.of(a, sharer, bystander).map(side -> side.qp.state())).containsExactly(ERR, ERR, RTS);
        assertThat(List.of(a.next().id(), a.next().id())).containsExactly(1L, 2L);
        assertRefused(Reason.WORK_FAILED, a::next);
        expect("ACK 100", "ACK 101"); // the sender must not think that the third arrived
    }

    @Test
    void resizingKeepsTheEntries() {
        scriptWithChannel(2);
        deliver(false);
        deliver(false);
        assertThatIllegalArgumentException().isThrownBy(() -> a.cq.resize(1));
        a.cq.resize(3);
        deliver(false);
        a.expectCompletions("RECEIVE 1", "RECEIVE 2", "RECEIVE 3");
        assertThat(a.cq.capacity()).isEqualTo(3);
    }

    @Test
    void aSharedReceiveIsTakenAtAMessagesFirstPacket() {
        SharedReceiveQueue shared = scriptWithSharedQueue(3);
        play(a, SEND_FIRST.at(100).bytes(256));
        play(b, SEND_ONLY.at(100));
        play(a, SEND_LAST.at(101).bytes(1));
        assertThat(b.next()).returns(2L, Completion::id).returns(b.qp.number(), Completion::qpNumber);
        a.expectCompletions("RECEIVE 1");
        assertThatIllegalStateException().isThrownBy(() -> a.receive(1));

        shared.close();
        assertThat(a.qp.isClosed() && b.qp.isClosed()).isTrue();
    }

    @Test
    void aFailedQueuePairFlushesOnlyTheSharedReceiveThatItTook() {
        scriptWithSharedQueue(2);
        play(a, SEND_FIRST.at(100).bytes(256));
        a.qp.modify(ERR);
        a.qp.modify(ERR);
        a.expectCompletions("RECEIVE 1 FLUSHED");
        a.expectEvents(LAST_WQE_REACHED);
        play(b, SEND_ONLY.at(100));
        b.expectCompletions("RECEIVE 2");
    }

    @Test
    void theLimitFiresOnceWhenFewerReceivesAreLeft() {
        SharedReceiveQueue shared = scriptWithSharedQueue(3);
        shared.armLimit(2);
        play(SEND_ONLY.at(100));
        a.expectEvents();
        play(SEND_ONLY.at(101), SEND_ONLY.at(102));
        assertThat(a.expectEvents(SRQ_LIMIT_REACHED).get(0).source()).isSameAs(shared);
        assertThat(shared.limit()).isZero();
    }

    @Test
    void aSharedQueueResizesButNotBelowItsReceivesOrItsLimit() {
        SharedReceiveQueue shared = scriptWithSharedQueue(2);
        assertRefused(Reason.QUEUE_FULL, () -> shared.post(new ReceiveRequest()));
        assertThatIllegalArgumentException().isThrownBy(() -> shared.resize(1));
        assertThatIllegalArgumentException().isThrownBy(() -> shared.armLimit(3));
        shared.resize(4);
        shared.armLimit(4);
        assertThatIllegalArgumentException().isThrownBy(() -> shared.resize(3));
        shared.post(new ReceiveRequest().id(3));
        play(SEND_ONLY.at(100), SEND_ONLY.at(101), SEND_ONLY.at(102));
        a.expectCompletions("RECEIVE 1", "RECEIVE 2", "RECEIVE 3");
    }

    private void scriptWithChannel(int capacity) {
        Device device = device("10.0.0.1");
        channel = device.createCompletionChannel();
        a = toPeer(
                new Side(
                        device.createProtectionDomain(),
                        device.createCompletionQueue(capacity, channel),
                        QpType.RC,
                        builder -> builder),
                RTS);
    }

    private SharedReceiveQueue scriptWithSharedQueue(int receives) {
        Side owner = new Side(device("10.0.0.1"), QpType.RC);
        SharedReceiveQueue shared = owner.domain.createSharedReceiveQueue(receives, 1);
        for (int id = 1; id <= receives; id++) {
            shared.post(new ReceiveRequest().id(id).local(owner.region));
        }
        a = toPeer(owner.sibling(builder -> builder.sharedReceiveQueue(shared)), RTS);
        b = toPeer(owner.sibling(builder -> builder.sharedReceiveQueue(shared)), RTS);
        return shared;
    }

    private void deliver(boolean solicited) {
        Frame message = SEND_ONLY.at(psn++);
        message.solicited = solicited;
        a.receive(0);
        play(message);
    }
}
