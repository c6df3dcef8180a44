package io.jrxe.ucma;

import static io.jrxe.cma.CmEvent.Type.*;
import static io.jrxe.cma.PortSpace.TCP;
import static io.jrxe.ucma.LoopbackCm.next;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.jrxe.cma.CmCounter;
import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.cma.ConnectionManager;
import io.jrxe.sim.SimulatedNetwork;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The order and ownership of events, on the simulated network. */
class EventFileTest {
    private static final InetSocketAddress SERVER = new InetSocketAddress("192.0.2.1", 7471);
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    @AutoClose
    private final SimulatedNetwork network = SimulatedNetwork.create(1);

    private final ConnectionManager manager = ConnectionManager.create(network.newHost("192.0.2.1"));
    private final EventFile file = EventFile.open(manager);
    private final EventFile other = EventFile.open(manager);
    private final EventFile clients = EventFile.open(ConnectionManager.create(network.newHost("192.0.2.2")));
    private int qpNumber = 100;

    @Test
    void aTimedReadEndsOnTimeAndAPollAtOnce() throws InterruptedException {
        assertThat(file.poll()).isNull();
        assertThat(file.await(Duration.ZERO)).isNull();
        assertThat(file.await(Duration.ofMillis(750))).isNull();
        assertThat(network.now()).hasMillis(750);
    }

    @Test
    void theBacklogCountsUnreadRequests() {
        file.listen(TCP, SERVER, 2);
        CmId last = request(3);
        assertThat(manager.counter(CmCounter.BACKLOG_FULL)).isEqualTo(1);
        next(file, CONNECT_REQUEST);
        next(file, CONNECT_REQUEST);
        assertThat(file.poll()).isNull();

        assertThat(next(file, CONNECT_REQUEST).id().remoteAddress()).isEqualTo(last.localAddress());
    }

    @Test
    void closingAnIdDiscardsOnlyItsUnreadEvents() {
        CmId first = resolved(file);
        CmId second = resolved(file);
        first.close();

        assertThat(next(file, ADDRESS_RESOLVED).id()).isSameAs(second);
        assertThat(file.poll()).isNull();
    }

    @Test
    void closingAListenerRefusesItsUnreadRequestsAndLeavesTheRead() {
        CmId listener = file.listen(TCP, SERVER, 0);
        CmId unread = request(2);
        CmId read = next(file, CONNECT_REQUEST).id();
        listener.close();

        assertThat(next(clients, REJECTED).id()).isSameAs(unread);
        assertThat(file.poll()).isNull();
        read.accept(offer());
        next(clients, CONNECT_RESPONSE).id().establish();
        next(file, ESTABLISHED);
        assertThat(manager.counter(CmCounter.OPEN_IDS)).isEqualTo(1);
    }

    @Test
    void aRequestsEventsComeAfterIt() {
        file.listen(TCP, SERVER, 0);
        request(1).close();
        network.run(TIMEOUT);

        CmId id = next(file, CONNECT_REQUEST).id();
        assertThat(next(file, REJECTED).id()).isSameAs(id);
    }

    @Test
    void migrationAppendsUnreadEventsInOrder() {
        CmId moved = resolved(file);
        CmId left = resolved(file);
        moved.resolveRoute();
        CmId resident = resolved(other);
        other.migrate(moved);
        other.migrate(moved);

        assertThat(next(other, ADDRESS_RESOLVED).id()).isSameAs(resident);
        assertThat(next(other, ADDRESS_RESOLVED).id()).isSameAs(moved);
        assertThat(next(other, ROUTE_RESOLVED).id()).isSameAs(moved);
        assertThat(next(file, ADDRESS_RESOLVED).id()).isSameAs(left);
        file.close();
        assertThat(moved.state()).isEqualTo(CmId.State.ROUTE_RESOLVED);
    }

    @Test
    void aListenerTakesItsUnreadRequestsAlong() {
        CmId listener = file.listen(TCP, SERVER, 0);
        request(1);
        other.migrate(listener);
        file.close();

        next(other, CONNECT_REQUEST).id().accept(offer());
        next(clients, CONNECT_RESPONSE).id().establish();
        next(other, ESTABLISHED);
    }

    @Test
    void migrationNamesWhatIsWrong() {
        assertThatIllegalArgumentException().isThrownBy(() -> file.migrate(clients.createId(TCP)));
        assertThatIllegalArgumentException().isThrownBy(() -> file.migrate(manager.createId(TCP, event -> true)));
        CmId id = file.createId(TCP);
        assertThatIllegalStateException().isThrownBy(() -> id.setHandler(event -> true));
        other.close();
        assertThatIllegalStateException().isThrownBy(() -> other.migrate(id));
        assertThat(id.state()).isEqualTo(CmId.State.IDLE);
        id.close();
        assertThatIllegalStateException().isThrownBy(() -> file.migrate(id));
    }

    @Test
    void closingTheFileEndsItsIdsAndTellsTheirPeers() {
        file.listen(TCP, SERVER, 0);
        CmId connected = request(1);
        next(file, CONNECT_REQUEST).id().accept(offer());
        next(clients, CONNECT_RESPONSE).id().establish();
        next(file, ESTABLISHED);
        request(1);
        file.close();
        file.close();

        next(clients, REJECTED);
        assertThat(next(clients, DISCONNECTED).id()).isSameAs(connected);
        assertThat(manager.counter(CmCounter.OPEN_IDS)).isZero();
        assertThatIllegalStateException().isThrownBy(file::poll);
        assertThatIllegalStateException().isThrownBy(() -> file.createId(TCP));
    }

    @Test
    void anIdOutlivesItsDeviceUntilItIsClosed() {
        CmId listener = file.listen(TCP, SERVER, 0);
        listener.device().close();
        assertThat(next(file, DEVICE_REMOVAL).id().state()).isEqualTo(CmId.State.DEVICE_REMOVAL);
    }

    @Test
    void aForgottenAcknowledgementDelaysACloseByFiveSecondsOnce() {
        CmId id = resolved(file);
        Background.start(file::poll).finishes("the read");
        Duration start = network.now();
        id.close();
        id.close();
        assertThat(network.now().minus(start)).hasSeconds(5);
    }

    private CmId resolved(EventFile owner) {
        CmId id = owner.createId(TCP);
        id.resolveAddress(SERVER, TIMEOUT);
        network.run(Duration.ofMillis(1));
        return id;
    }

    /** Sends requests one after the other, and returns the id of the last. */
    private CmId request(int count) {
        CmId id = resolved(clients);
        next(clients, ADDRESS_RESOLVED);
        id.resolveRoute();
        next(clients, ROUTE_RESOLVED);
        id.connect(offer(), TIMEOUT);
        network.run(Duration.ofMillis(1));
        return count == 1 ? id : request(count - 1);
    }

    private ConnectParameters offer() {
        return ConnectParameters.defaults().withQpNumber(qpNumber++);
    }
}
