package io.jrxe.verbs;

import static io.jrxe.verbs.Access.LOCAL_WRITE;
import static io.jrxe.verbs.Access.REMOTE_ATOMIC;
import static io.jrxe.verbs.Access.REMOTE_READ;
import static io.jrxe.verbs.Access.REMOTE_WRITE;
import static io.jrxe.verbs.Access.WINDOW_BIND;
import static io.jrxe.verbs.Access.ZERO_BASED;
import static io.jrxe.verbs.CompletionStatus.LOCAL_OPERATION_ERROR;
import static io.jrxe.verbs.CompletionStatus.REMOTE_ACCESS_ERROR;
import static io.jrxe.verbs.CompletionStatus.SUCCESS;
import static io.jrxe.verbs.CompletionStatus.WINDOW_BIND_ERROR;
import static io.jrxe.verbs.MemoryWindow.Type.TYPE_1;
import static io.jrxe.verbs.MemoryWindow.Type.TYPE_2;
import static io.jrxe.verbs.QpState.ERR;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.testing.Side;
import io.jrxe.testing.Simulation;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Keys that work requests grant and withdraw. Side {@code b} owns the memory, which grants nothing by itself. */
class WindowsTest extends Simulation {
    @BeforeEach
    void connect() {
        pair(QpType.RC);
        b.region = b.domain.allocate(1000, LOCAL_WRITE, WINDOW_BIND);
    }

    @ParameterizedTest
    @CsvSource({"TYPE_1, REMOTE_WRITE", "TYPE_2, REMOTE_WRITE", "TYPE_2, ZERO_BASED"})
    void aWindowOpensItsPartOfTheRegion(MemoryWindow.Type type, Access also) {
        MemoryWindow window = bound(type, REMOTE_WRITE, also);
        assertThat(window.remote().address()).isEqualTo(also == ZERO_BASED ? 0 : b.region.iova() + 104);
        a.fill(1);
        a.perform(a.request(600).write(window.remote())).check();
        assertThat(b.region.buffer()).isEqualTo(ByteBuffer.allocate(1000).put(104, a.bytes(0, 600)));
    }

    @ParameterizedTest
    @CsvSource({"-1, 1", "0, 601", "600, 1"})
    void theRestOfTheRegionStaysShut(int offset, int length) {
        RemoteRegion open = bound(TYPE_1, REMOTE_READ).remote();
        assertThat(a.perform(a.request(length).read(open.address() + offset, open.key()))
                        .status())
                .isEqualTo(REMOTE_ACCESS_ERROR);
    }

    @Test
    void aWindowHasRightsOfItsOwn() {
        RemoteRegion open = bound(TYPE_2, REMOTE_ATOMIC, ZERO_BASED).remote();
        a.perform(a.request(8).fetchAndAdd(8, open.key(), 5)).check();
        assertThat(b.region.buffer().order(ByteOrder.nativeOrder()).getLong(112))
                .isEqualTo(5);
        assertThat(read(open)).isEqualTo(REMOTE_ACCESS_ERROR);
    }

    @ParameterizedTest
    @CsvSource({"TYPE_1, SUCCESS", "TYPE_2, REMOTE_ACCESS_ERROR"})
    void type2WorksOnlyThroughTheQueuePairThatBoundIt(MemoryWindow.Type type, CompletionStatus status) {
        RemoteRegion open = bound(type, REMOTE_READ).remote();
        a = a.sibling();
        Side.connect(a, b.sibling(), setup);
        assertThat(read(open)).isEqualTo(status);
    }

    @ParameterizedTest
    @CsvSource({
        "TYPE_1, rebind",
        "TYPE_1, unbind",
        "TYPE_1, close",
        "TYPE_2, close",
        "TYPE_1, close region",
        "TYPE_2, close region",
        "TYPE_2, invalidate",
        "TYPE_2, invalidate remotely"
    })
    void aWithdrawnKeyOpensNothing(MemoryWindow.Type type, String how) {
        MemoryWindow window = bound(type, REMOTE_READ);
        RemoteRegion open = window.remote();
        assertThat(read(open)).isEqualTo(SUCCESS);
        switch (how) {
            case "rebind" ->
                b.perform(new SendRequest().bind(window, b.region, 104, 600, REMOTE_READ))
                        .check();
            case "unbind" ->
                b.perform(new SendRequest()
                                .bind(window, b.region, 104, 0, REMOTE_READ)
                                .keyTag(open.key() & 0xFF))
                        .check();
            case "close" -> window.close();
            case "close region" -> b.region.close();
            default -> invalidate(open.key(), how.endsWith("remotely"));
        }
        assertThat(read(open)).isEqualTo(REMOTE_ACCESS_ERROR);
    }

    @Test
    void aBindRunsInItsTurnSoTheNextRequestCanCarryItsKey() {
        MemoryWindow window = bound(TYPE_2, REMOTE_READ);
        int first = window.key();
        b.post(new SendRequest().invalidate(first), new SendRequest().bind(window, b.region, 0, 8, REMOTE_READ));
        a.receive(RemoteRegion.BYTES);
        b.post(new SendRequest().inline(ByteBuffer.wrap(window.remote().toBytes())));
        a.next().check();

        RemoteRegion told = RemoteRegion.readFrom(a.region.buffer());
        assertThat(told.key()).isEqualTo((first & ~0xFF) | ((first + 1) & 0xFF));
        assertThat(read(told)).isEqualTo(SUCCESS);
        b.expectCompletions("INVALIDATE 0", "BIND_WINDOW 0", "SEND 0");
    }

    @ParameterizedTest
    @CsvSource({
        "TYPE_1, LOCAL_WRITE, 0, 8, REMOTE_READ, lacks WINDOW_BIND",
        "TYPE_1, WINDOW_BIND, 0, 8, REMOTE_WRITE, lacks LOCAL_WRITE",
        "TYPE_1, WINDOW_BIND, 1, 16, REMOTE_READ, not in a valid region",
        "TYPE_1, WINDOW_BIND, 9223372036854775807, 2, REMOTE_READ, not in a valid region",
        "TYPE_1, WINDOW_BIND, 0, 8, ZERO_BASED, zero-based",
        "TYPE_2, WINDOW_BIND, 0, 0, REMOTE_READ, empty"
    })
    void aBindThatBreaksARuleFails(
            MemoryWindow.Type type, Access regionRight, long offset, long length, Access right, String why) {
        Completion bind = b.perform(new SendRequest()
                .bind(b.domain.createWindow(type), b.domain.allocate(16, regionRight), offset, length, right));
        assertThat(bind.status()).isEqualTo(WINDOW_BIND_ERROR);
        assertThat(bind.cause()).contains(why);
        assertThat(b.qp.state()).isEqualTo(ERR);
    }

    @Test
    void type2IsBoundOnlyWhileFree() {
        assertThat(b.perform(new SendRequest().bind(bound(TYPE_2), b.region, 0, 1))
                        .status())
                .isEqualTo(WINDOW_BIND_ERROR);
    }

    @Test
    void aWindowGrantsAtomicsOnlyOnAlignedWords() {
        SendRequest skewed =
                new SendRequest().bind(b.domain.createWindow(TYPE_2), b.region, 4, 64, REMOTE_ATOMIC, ZERO_BASED);
        assertThat(b.perform(skewed).status()).isEqualTo(WINDOW_BIND_ERROR);
    }

    @ParameterizedTest
    @ValueSource(strings = {"ordinary region", "type 1", "wrong tag", "region with a window"})
    void someKeysCannotBeInvalidated(String what) {
        int key = switch (what) {
            case "ordinary region" -> b.region.key();
            case "type 1" -> bound(TYPE_1).key();
            case "wrong tag" -> bound(TYPE_2).key() ^ 1;
            default -> {
                b.region = fastRegistered(b.domain.createFastRegion(), ByteBuffer.allocate(1000));
                bound(TYPE_1);
                yield b.region.key();
            }
        };
        assertThat(b.perform(new SendRequest().invalidate(key)).status()).isEqualTo(LOCAL_OPERATION_ERROR);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFastRegionIsFilledEmptiedAndFilledAgain(boolean remotely) {
        MemoryRegion fast = b.domain.createFastRegion();
        RemoteRegion first = fastRegistered(fast, ByteBuffer.wrap(new byte[] {1, 2}), ByteBuffer.wrap(new byte[] {3}))
                .remote();
        a.perform(a.request(3).read(first)).check();
        assertThat(a.bytes(0, 3)).containsExactly(1, 2, 3);

        invalidate(first.key(), remotely);
        assertThat(read(fastRegistered(fast, ByteBuffer.wrap(new byte[] {4})).remote()))
                .isEqualTo(SUCCESS);
        assertThat(a.bytes(0, 1)).containsExactly(4);
        assertThat(read(first)).isEqualTo(REMOTE_ACCESS_ERROR);
    }

    @Test
    void aFastRegionIsRegisteredOnlyWhileFree() {
        MemoryRegion fast = fastRegistered(b.domain.createFastRegion(), ByteBuffer.allocate(1));
        assertThat(b.perform(new SendRequest().fastRegister(fast, 0, List.of())).status())
                .isEqualTo(LOCAL_OPERATION_ERROR);
    }

    @Test
    void anInvalidationWaitsForTheSendThatMayNeedItsRegionAgain() {
        MemoryRegion fast = b.domain.createFastRegion();
        a.receive(1);
        network.dropOnce(packet -> true);
        b.post(new SendRequest().fastRegister(fast, 0, List.of(ByteBuffer.wrap(new byte[] {7}))));
        b.post(new SendRequest().local(fast), new SendRequest().invalidate(fast.key()));
        network.runUntilQuiet();
        b.expectCompletions("FAST_REGISTER 0", "SEND 0", "INVALIDATE 0");
        assertThat(a.bytes(0, 1)).containsExactly(7);
    }

    private MemoryWindow bound(MemoryWindow.Type type, Access... access) {
        MemoryWindow window = b.domain.createWindow(type);
        b.perform(new SendRequest().bind(window, b.region, 104, 600, access)).check();
        return window;
    }

    private MemoryRegion fastRegistered(MemoryRegion fast, ByteBuffer... buffers) {
        b.perform(new SendRequest().fastRegister(fast, 0x5000, List.of(buffers), REMOTE_READ, WINDOW_BIND))
                .check();
        return fast;
    }

    private void invalidate(int key, boolean remotely) {
        if (remotely) {
            b.receive(0);
            a.perform(a.request(0).invalidateRemote(key)).check();
            assertThat(b.next()).returns(true, Completion::hasInvalidatedKey).returns(key, Completion::invalidatedKey);
        } else {
            b.perform(new SendRequest().invalidate(key)).check();
        }
    }

    private CompletionStatus read(RemoteRegion source) {
        return a.perform(a.request(1).read(source)).status();
    }
}
