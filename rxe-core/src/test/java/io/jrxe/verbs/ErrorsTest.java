package io.jrxe.verbs;

import static io.jrxe.testing.Frame.nak;
import static io.jrxe.testing.Op.ACK;
import static io.jrxe.testing.Op.ATOMIC_WRITE;
import static io.jrxe.testing.Op.FLUSH;
import static io.jrxe.testing.Op.READ;
import static io.jrxe.testing.Side.assertRefused;
import static io.jrxe.testing.Side.ip;
import static io.jrxe.verbs.Access.FLUSH_PERSISTENT;
import static io.jrxe.verbs.Access.LOCAL_WRITE;
import static io.jrxe.verbs.Access.REMOTE_ATOMIC;
import static io.jrxe.verbs.Access.REMOTE_READ;
import static io.jrxe.verbs.Access.REMOTE_WRITE;
import static io.jrxe.verbs.AsyncEvent.Type.QP_ACCESS_ERROR;
import static io.jrxe.verbs.QpState.RTS;
import static io.jrxe.verbs.QpState.SQD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.jrxe.testing.Side;
import io.jrxe.testing.Simulation;
import io.jrxe.verbs.RdmaException.Reason;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.EnumSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** What each fault means for the two ends of an RC connection, and what is refused at posting. */
class ErrorsTest extends Simulation {
    @ParameterizedTest
    @MethodSource("everyFaultOfEveryOperation")
    void aRemoteOperationNeedsItsKeyRangeAndRights(WorkOpcode work, Wrong wrong) {
        Access needed = switch (work) {
            case READ -> REMOTE_READ;
            case WRITE, ATOMIC_WRITE -> REMOTE_WRITE;
            case FLUSH -> FLUSH_PERSISTENT;
            default -> REMOTE_ATOMIC;
        };
        Access[] allOthers =
                Side.EVERY_RIGHT.stream().filter(right -> right != needed).toArray(Access[]::new);
        if (wrong == Wrong.QP_RIGHT) {
            setup.access = allOthers;
        }
        pair(QpType.RC);
        b.receive(1);
        byte[] before = b.fill(1);
        ByteBuffer memory = b.region.buffer();
        RemoteRegion all = b.region.remote();
        RemoteRegion target = switch (wrong) {
            case KEY_TAG -> new RemoteRegion(all.address(), all.key() ^ 1, 8);
            case KEY_INDEX -> new RemoteRegion(all.address(), all.key() ^ 0x100, 8);
            case BEFORE -> new RemoteRegion(all.address() - 8, all.key(), 8);
            case ONE_BYTE_PAST ->
                new RemoteRegion(
                        b.domain
                                .region()
                                .buffer(memory.slice(0, 7))
                                .iova(0)
                                .access(setup.access)
                                .key(5)
                                .register()
                                .iova(),
                        5,
                        8);
            case WRAPPING -> new RemoteRegion(-8, all.key(), 8);
            case DOMAIN ->
                b.device.createProtectionDomain().register(memory, setup.access).remote();
            case REGION_RIGHT -> b.domain.register(memory, allOthers).remote();
            case CLOSED, QP_RIGHT -> all;
        };
        if (wrong == Wrong.CLOSED) {
            b.region.close();
        }

        SendRequest request = a.request(8);
        a.post(
                switch (work) {
                    case READ -> request.read(target);
                    case WRITE -> request.write(target);
                    case ATOMIC_WRITE -> request.atomicWrite(target.address(), target.key(), 1);
                    case FLUSH -> request.flush(target, FlushType.values());
                    case FETCH_AND_ADD -> request.fetchAndAdd(target.address(), target.key(), 1);
                    default ->
                        request.compareAndSwap(
                                target.address(),
                                target.key(),
                                memory.order(ByteOrder.nativeOrder()).getLong(0),
                                1);
                },
                a.request(1));
        settle();

        a.expectCompletions(
                work + " 1 " + (wrong == Wrong.QP_RIGHT ? "REMOTE_INVALID_REQUEST" : "REMOTE_ACCESS_ERROR"),
                "SEND 2 FLUSHED");
        b.expectCompletions("RECEIVE 1 FLUSHED");
        assertThat(b.expectEvents(QP_ACCESS_ERROR).get(0))
                .returns(b.qp, AsyncEvent::source)
                .returns(b.qp.failure(), AsyncEvent::description);
        assertThat(b.qp.failure()).contains("from 10.0.0.1", "PSN 100");
        assertThat(memory).isEqualTo(ByteBuffer.wrap(before));
        assertThat(a.bytes()).containsOnly(0);
    }

    static Stream<Arguments> everyFaultOfEveryOperation() {
        return EnumSet.range(WorkOpcode.WRITE, WorkOpcode.FLUSH).stream()
                .flatMap(work -> Stream.of(Wrong.values()).map(wrong -> Arguments.of(work, wrong)));
    }

    @ParameterizedTest
    @CsvSource({
        "too long, SEND 1 REMOTE_INVALID_REQUEST, LOCAL_LENGTH_ERROR",
        "closed buffer, SEND 1 REMOTE_OPERATION_ERROR, LOCAL_PROTECTION_ERROR",
        "ordinary key, SEND 1 REMOTE_INVALID_REQUEST, REMOTE_INVALID_REQUEST",
        "denied write, WRITE 1 REMOTE_ACCESS_ERROR, LOCAL_ACCESS_ERROR"
    })
    void aFaultGoesToTheReceiveInUseAndRaisesNoEvent(String fault, String sent, CompletionStatus received) {
        pair(QpType.RC);
        b.receive(300);
        b.receive(300);
        SendRequest request = a.request(fault.equals("too long") ? 301 : 1);
        switch (fault) {
            case "closed buffer" -> b.region.close();
            case "ordinary key" -> request.invalidateRemote(b.region.key());
            case "denied write" -> request.write(0, 7).immediate(1);
            default -> {}
        }
        a.post(request);
        settle();
        a.expectCompletions(sent);
        b.expectCompletions("RECEIVE 1 " + received, "RECEIVE 2 FLUSHED");
        b.expectEvents();
    }

    @ParameterizedTest
    @EnumSource(names = {"SEND", "READ", "FETCH_AND_ADD"})
    void aLocalRegionThatClosesFailsItsRequestInItsTurn(WorkOpcode work) {
        pair(QpType.RC);
        MemoryRegion doomed = a.domain.allocate(8, LOCAL_WRITE);
        a.qp.modify(SQD);
        a.post(a.request(1).write(b.region.remote()));
        SendRequest request = a.request(0).local(doomed);
        a.post(
                work == WorkOpcode.SEND
                        ? request
                        : work == WorkOpcode.READ
                                ? request.read(b.region.remote())
                                : request.fetchAndAdd(b.region.iova(), b.region.key(), 1));
        a.post(a.request(1).write(b.region.remote()));
        doomed.close();
        a.qp.modify(RTS);
        settle();

        a.expectCompletions("WRITE 1", work + " 2 LOCAL_PROTECTION_ERROR", "WRITE 3 FLUSHED");
        assertThat(a.qp.failure()).contains(Integer.toHexString(doomed.key()) + " is closed");
        assertThat(b.qp.state()).isEqualTo(RTS);
    }

    @ParameterizedTest
    @CsvSource({"READ, 0x62", "READ, 0x2c", "SEND, 0x62"})
    void aQueuePairWhosePeerFailedWhileResponsesWereLostStillEnds(WorkOpcode second, int syndrome) {
        script(QpType.RC);
        SendRequest lost = a.request(1).read(0, 1);
        a.post(lost, second == WorkOpcode.READ ? a.request(1).read(0, 1) : a.request(1));
        play(nak(101, syndrome));
        network.runUntilQuiet();
        a.expectCompletions("READ 1 RETRY_EXCEEDED", second + " 2 FLUSHED");
    }

    @Test
    void aRequestThatCannotWorkIsRefusedAtPostingWithItsWholeList() {
        setup.reads = 1;
        Side rc = new Side(device("10.0.0.1"), QpType.RC);
        a = toPeer(rc.sibling(builder -> builder.maxInline(16).maxSendSges(2)), RTS);
        Side uc = toPeer(new Side(a.device, QpType.UC), RTS);
        Side ud = toPeer(new Side(a.device, QpType.UD), RTS);
        setup.reads = 0;
        toPeer(rc, RTS);
        MemoryRegion readOnly = a.domain.allocate(8);

        refused(a, a.request(Side.REGION_BYTES + 1), "lie outside");
        refused(a, a.request(0).local(a.region, Long.MAX_VALUE, 2), "lie outside");
        refused(a, a.request(0).local(uc.region), "another protection domain");
        refused(a, a.request(0).local(readOnly).read(0, 1), "lacks LOCAL_WRITE");
        refused(a, a.request(1).addLocal(a.region, 0, 1).addLocal(a.region, 0, 1), "3 local ranges");
        refused(a, a.request(17).inline(true), "maxInline is 16");
        refused(a, a.request(1).read(0, 1).inline(true), "cannot be inline");
        refused(a, a.request(1).read(0, 1).immediate(1), "immediate");
        refused(a, a.request(1).write(0, 1).invalidateRemote(1), "only as a SEND");
        refused(a, a.request(9).write(new RemoteRegion(0, 1, 8)), "longer than its remote region");
        refused(a, a.request(8).fetchAndAdd(4, 1, 1), "multiple of 8");
        refused(a, a.request(7).fetchAndAdd(8, 1, 1), "needs 8 bytes");
        refused(
                a,
                a.request(0).bind(uc.domain.createWindow(MemoryWindow.Type.TYPE_1), a.region, 0, 1),
                "another protection domain");
        refused(rc, rc.request(1).read(0, 1), "maxRequesterReads is 0");
        refused(uc, uc.request(1).read(0, 1), "not an operation");
        refused(ud, ud.datagram(1, a).write(0, 1), "not an operation");
        refused(ud, ud.request(1), "needs a destination");
        refused(ud, ud.datagram(4097, a), "one MTU of 4096");
        refused(ud, ud.request(1).to(AddressHandle.of(ip("fd00::1")), 2, 2), "IP versions differ");
        assertThatIllegalArgumentException().isThrownBy(() -> a.qp.post(new ReceiveRequest().local(readOnly)));
        assertThatIllegalArgumentException().isThrownBy(() -> a.request(-1));
    }

    @Test
    void aFullQueueTakesNoneOfAListAndHasRoomOnceWorkIsDone() {
        script(QpType.RC);
        a = toPeer(a.sibling(builder -> builder.sendDepth(2).receiveDepth(1).signalAll(true)), RTS);
        a.post(a.request(1).signalled(false));
        a.receive(1);
        assertRefused(Reason.QUEUE_FULL, () -> a.post(a.request(1), a.request(1)));
        assertRefused(Reason.QUEUE_FULL, () -> a.receive(1));
        expect("SEND_ONLY 100");

        play(ACK.at(100));
        a.post(a.request(1), a.request(1));
        expect("SEND_ONLY 101", "SEND_ONLY 102");
        a.expectCompletions("SEND 1");
    }

    private void refused(Side side, SendRequest request, String why) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> side.post(side.datagram(1, a), request))
                .withMessageContaining(why);
        expectSilence();
    }

    enum Wrong {
        KEY_TAG,
        KEY_INDEX,
        CLOSED,
        DOMAIN,
        BEFORE,
        ONE_BYTE_PAST,
        WRAPPING,
        REGION_RIGHT,
        QP_RIGHT
    }
}
