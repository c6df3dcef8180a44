package io.jrxe.transport;

import static io.jrxe.testing.Op.ACK;
import static io.jrxe.testing.Op.WRITE_ONLY;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.testing.Side;
import io.jrxe.testing.Simulation;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.SendRequest;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A requester asks for few ACKs, but never waits for one that it did not ask for. */
class AckRequestsTest extends Simulation {
    @Test
    void aListOfWritesAsksOnceAtItsEnd() {
        script(QpType.RC);
        a.post(write(a, 1), write(a, 600), write(a, 1));

        assertThat(asking()).containsExactly(104);
    }

    @Test
    void aLongListAsksForEachQuarterOfTheQueue() {
        script(QpType.RC);
        Side side = toPeer(a.sibling(builder -> builder.sendDepth(12)), QpState.RTS);
        side.post(Stream.generate(() -> write(side, 1)).limit(10).toArray(SendRequest[]::new));

        assertThat(asking()).containsExactly(102, 105, 108, 109);
    }

    @Test
    void thePacketBeforeARequestThatMustWaitAsks() {
        setup.reads = 1;
        script(QpType.RC);
        a.post(a.request(1).read(0, 1), write(a, 1), write(a, 1), a.request(1).read(0, 1));

        assertThat(asking()).containsExactly(100, 102);
    }

    /** The fault is in the second request's first packet, or after some of its packets have left. */
    @ParameterizedTest
    @ValueSource(ints = {0, 256, 2000})
    void theMessageBeforeAFaultIsStillAcknowledged(int soundBytes) {
        script(QpType.RC);
        MemoryRegion doomed = a.domain.allocate(1000, Access.LOCAL_WRITE);
        a.qp.modify(QpState.SQD);
        a.post(write(a, 1), a.request(soundBytes).addLocal(doomed, 0, 1000));
        doomed.close();
        a.qp.modify(QpState.RTS);

        assertThat(asking()).containsExactly(100);
        play(ACK.at(100));
        a.expectCompletions("WRITE 1", "SEND 2 LOCAL_PROTECTION_ERROR");
    }

    @Test
    void whatCompletesAReceiveAlwaysAsks() {
        script(QpType.RC);
        a.post(a.request(300), write(a, 1), write(a, 1).immediate(7), write(a, 1), write(a, 1));

        assertThat(asking()).containsExactly(101, 103, 105);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aResponderThatEndsAcknowledgesWhatDidNotAsk(boolean closes) {
        script(QpType.RC);
        play(WRITE_ONLY.at(100).to(a.region.remote().slice(0, 1)).bytes(1).ackRequest(false));
        expectSilence();

        if (closes) {
            a.qp.close();
        } else {
            a.qp.modify(QpState.ERR);
        }
        expect("ACK 100");
    }

    private static SendRequest write(Side side, int length) {
        return side.request(length).write(0, 1);
    }

    private List<Integer> asking() {
        settle();
        return sent().stream().filter(it -> it.ackRequest).map(it -> it.psn).toList();
    }
}
