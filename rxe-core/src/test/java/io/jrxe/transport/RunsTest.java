package io.jrxe.transport;

import static io.jrxe.testing.Op.RESPONSE_FIRST;
import static io.jrxe.testing.Op.RESPONSE_MIDDLE;
import static io.jrxe.testing.Op.SEND_FIRST;
import static io.jrxe.testing.Op.SEND_LAST;
import static io.jrxe.testing.Op.SEND_MIDDLE;
import static io.jrxe.testing.Op.WRITE_FIRST;
import static io.jrxe.testing.Op.WRITE_LAST;
import static io.jrxe.testing.Op.WRITE_MIDDLE;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.internal.spi.Datagram;
import io.jrxe.internal.spi.Link;
import io.jrxe.testing.Frame;
import io.jrxe.testing.Op;
import io.jrxe.testing.Side;
import io.jrxe.testing.Simulation;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Middle packets that arrive in one batch are taken as a run, and must fare just as they would one by one. */
@ParameterizedClass(name = "GRO {0}")
@ValueSource(booleans = {true, false})
class RunsTest extends Simulation {
    private static final int MTU = 256;

    private final boolean gro;

    RunsTest(boolean gro) {
        this.gro = gro;
        options.gro(gro);
    }

    @Test
    void aRunCrossesTheWrapOfPsns() {
        setup.psn = 0xFFFFFD;
        script(QpType.RC);
        beginWrite(6);
        play(middles(WRITE_MIDDLE, 0xFFFFFE, 4));
        play(WRITE_LAST.at(2).bytes(MTU));

        expect("ACK 2");
        assertPlaced(0xFD, 0xFE, 0xFF, 0, 1, 2);
        assertThat(a.count(Counter.RCVD_PKTS)).isEqualTo(6);
    }

    @Test
    void anAckRequestWithinARunIsAnswered() {
        script(QpType.RC);
        beginWrite(9);
        Frame[] run = middles(WRITE_MIDDLE, 101, 4);
        run[1].ackRequest(true);
        play(run);

        expect("ACK 104");
        assertPlaced(100, 101, 102, 103, 104);
    }

    @Test
    void aGapEndsARun() {
        script(QpType.RC);
        beginWrite(9);
        play(middle(101), middle(102), middle(104), middle(105));

        expect("NAK 0x60 103");
        assertPlaced(100, 101, 102);
    }

    @Test
    void anotherOpcodeEndsARun() {
        script(QpType.RC);
        beginWrite(9);
        play(middle(101), SEND_MIDDLE.at(102).bytes(MTU));

        expect("NAK 0x61 102");
        assertPlaced(100, 101);
    }

    @Test
    void aShortPacketEndsARun() {
        script(QpType.RC);
        beginWrite(9);
        play(middle(101), middle(102), middle(103).bytes(MTU - 4));

        expect("NAK 0x61 103");
        assertPlaced(100, 101, 102);
    }

    @Test
    void aDamagedPacketEndsARun() {
        a = toPeer(new Side(device("10.0.0.1", link -> damaging(link, 103)), QpType.RC), QpState.RTS);
        beginWrite(9);
        play(middles(WRITE_MIDDLE, 101, 4));

        expect("NAK 0x60 103");
        assertPlaced(100, 101, 102);
        assertThat(a.count(Counter.DROP_BAD_ICRC)).isOne();
    }

    /** The first batch teaches what a sound one's CRC is, and the damaged one must teach nothing. */
    @Test
    void damageIsFoundInABatchLikeOneThatWasSound() {
        a = toPeer(new Side(device("10.0.0.1", link -> damaging(link, 106)), QpType.RC), QpState.RTS);
        beginWrite(12);
        play(middles(WRITE_MIDDLE, 101, 4));
        play(middles(WRITE_MIDDLE, 105, 4));
        expect("NAK 0x60 106");
        play(middles(WRITE_MIDDLE, 105, 4));

        assertPlaced(100, 101, 102, 103, 104, 105);
        assertThat(a.count(Counter.DROP_BAD_ICRC)).isEqualTo(2);
    }

    @Test
    void aRunStopsShortOfTheEndOfItsWrite() {
        script(QpType.RC);
        beginWrite(4);
        play(middles(WRITE_MIDDLE, 101, 5));

        expect("NAK 0x61 103");
        assertPlaced(100, 101, 102);
    }

    @Test
    void aRunStopsAtTheEndOfItsReceive() {
        script(QpType.RC);
        a.receive(4 * MTU + 1);
        play(SEND_FIRST.at(100).bytes(MTU));
        play(middles(SEND_MIDDLE, 101, 5));

        expect("NAK 0x61 104");
        a.expectCompletions("RECEIVE 1 LOCAL_LENGTH_ERROR");
        assertPlaced(100, 101, 102, 103);
    }

    @Test
    void aRunOfResponsesStopsShortOfTheEndOfItsRead() {
        script(QpType.RC);
        a.post(a.request(3 * MTU + 1).read(0, 1), a.request(4 * MTU).read(0, 1));
        expect("READ 100", "READ 104");
        play(RESPONSE_FIRST.at(100).bytes(MTU));
        play(middles(RESPONSE_MIDDLE, 101, 5));

        a.expectCompletions("READ 1 BAD_RESPONSE", "READ 2 FLUSHED");
        assertPlaced(100, 101, 102);
    }

    @Test
    void aRunOfResponsesStopsAtWhatWasAskedFor() {
        options.window(4096);
        setup.reads = 1;
        script(QpType.RC);
        a.post(a.request(40 * MTU).read(0, 1));
        assertThat(expect("READ 100").get(0).length).isEqualTo(16 * MTU);
        play(RESPONSE_FIRST.at(100).bytes(MTU));
        play(middles(RESPONSE_MIDDLE, 101, 17));

        expect("READ 116");
        // One by one, the next piece is asked for in time for the last two.
        assertPlaced(IntStream.range(100, gro ? 116 : 118).toArray());
    }

    @Test
    void ucGoesOnFromTheEndOfARun() {
        script(QpType.UC);
        a.receive(5 * MTU);
        play(SEND_FIRST.at(100).bytes(MTU));
        play(middles(SEND_MIDDLE, 101, 3));
        play(SEND_LAST.at(104).bytes(MTU));

        assertThat(a.next().check().length()).isEqualTo(5 * MTU);
        assertPlaced(100, 101, 102, 103, 104);
    }

    private static Link damaging(Link link, int psn) {
        Datagram inbox = link.inbox();
        return altered(link, (method, arguments, call) -> {
            Object result = call.call();
            for (int at = 0; method.equals("receive") && at < inbox.length; at += inbox.segmentSize) {
                if (inbox.buffer.getInt(at + 8) == psn) {
                    inbox.buffer.put(at + MTU, (byte) 1);
                }
            }
            return result;
        });
    }

    private void beginWrite(int packets) {
        play(WRITE_FIRST
                .at(setup.psn)
                .to(a.region.remote().slice(0, (long) packets * MTU))
                .bytes(MTU));
    }

    private static Frame middle(int psn) {
        return WRITE_MIDDLE.at(psn).bytes(MTU);
    }

    private static Frame[] middles(Op op, int firstPsn, int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> op.at(firstPsn + i).bytes(MTU))
                .toArray(Frame[]::new);
    }

    /** The region holds the payloads with these marks, and nothing after them. */
    private void assertPlaced(int... marks) {
        byte[] expected = new byte[Side.REGION_BYTES];
        for (int i = 0; i < marks.length; i++) {
            Arrays.fill(expected, i * MTU, (i + 1) * MTU, (byte) marks[i]);
        }
        assertThat(a.bytes()).isEqualTo(expected);
    }
}
