package io.jrxe.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.internal.Internals;
import io.jrxe.internal.runtime.MemoryBudget;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What a server's receive windows take of its stack's budget. */
@SuppressWarnings("FutureReturnValueIgnored")
class BudgetTest {
    private static final int FLOOR = 16 << 10;
    private static final int PIECE = 4 << 10;

    @AutoClose
    private final SimulatedChannels sim = new SimulatedChannels(1);

    private final MemoryBudget budget = Internals.STACK.of(sim.servers.rxe()).receiveBudget;

    @Test
    void itIsAQuarterOfTheHeap() {
        assertThat(budget.total()).isEqualTo(Runtime.getRuntime().maxMemory() / 4);
    }

    @Test
    void pausedReadersAreSentNoMoreThanTheBudgetAndTheirFloorsAndThenGetItAll() {
        int spare = 1 << 20;
        int count = 100;
        int pieces = 40;
        leave(budget.total() / 2 + spare);
        sim.server.childOption(ChannelOption.AUTO_READ, false);
        sim.listen();
        List<Recorder> servers = new ArrayList<>();
        List<ChannelFuture> writes = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            Recorder client = sim.connect();
            servers.add(sim.accept());
            for (int piece = 0; piece < pieces; piece++) {
                writes.add(client.channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[PIECE])));
            }
        }
        sim.run(Duration.ofMillis(100));

        assertThat(writes.stream().filter(ChannelFuture::isSuccess).count() * PIECE)
                .isBetween((long) count * FLOOR, (long) count * FLOOR + spare);
        servers.forEach(server -> server.channel.config().setAutoRead(true));
        sim.await(() -> servers.stream().allMatch(server -> server.bytes.size() == pieces * PIECE));
    }

    @Test
    void aStreamGoesOnWithNoBudgetLeft() {
        leave(0);
        sim.listen();
        sim.connect().channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[1 << 20]));
        Recorder server = sim.accept();

        sim.await(() -> server.bytes.size() == 1 << 20);
        assertThat(budget.left()).isZero();
    }

    @Test
    void aWindowGrowsWithItsTrafficAndGivesAllBackAtTheClose() {
        sim.listen();
        Recorder client = sim.connect();
        Recorder server = sim.accept();
        long whenNew = budget.left();
        client.channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[8 << 20]));
        sim.await(() -> server.bytes.size() == 8 << 20);
        assertThat(budget.left()).isLessThan(whenNew - (1 << 20));

        client.channel.close();
        sim.await(server::isClosed);
        assertThat(budget.left()).isEqualTo(budget.total());
    }

    @Test
    void aConnectionThatNeverCameUpGivesItsWindowBack() {
        sim.listen();
        sim.network.drop(
                packet -> packet.destinationQp() == 1 && packet.source().equals(SimulatedChannels.SERVER));
        sim.startConnect();
        sim.await(() -> budget.left() < budget.total());

        sim.await(() -> budget.left() == budget.total());
    }

    private void leave(long bytes) {
        while (budget.take(Integer.MAX_VALUE, bytes, 1) > 0) {}
    }
}
