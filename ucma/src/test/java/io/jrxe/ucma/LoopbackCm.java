package io.jrxe.ucma;

import static io.jrxe.cma.CmEvent.Type.ADDRESS_RESOLVED;
import static io.jrxe.cma.CmEvent.Type.CONNECT_RESPONSE;
import static io.jrxe.cma.CmEvent.Type.ROUTE_RESOLVED;
import static io.jrxe.ucma.Background.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.cma.ConnectionManager;
import io.jrxe.cma.PortSpace;
import io.jrxe.internal.Internals;
import io.jrxe.internal.cma.CmInternals;
import io.jrxe.internal.device.Environment;
import io.jrxe.internal.device.SocketLinks;
import io.jrxe.internal.host.HostNetwork;
import io.jrxe.internal.host.NetdevState;
import io.jrxe.internal.runtime.SystemScheduler;
import io.jrxe.lockdep.LockValidator;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.Rxe;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Logger;

/**
 * The connection manager under test, on real threads and loopback sockets, and a second one as its client. Its devices
 * differ by UDP port. Closing it checks that there was no lock report and no logged exception.
 */
final class LoopbackCm implements AutoCloseable {
    static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    static final InetSocketAddress BOUND = new InetSocketAddress(LOOPBACK, 7471);
    static final InetSocketAddress WILDCARD = new InetSocketAddress("0.0.0.0", BOUND.getPort());

    private static final Logger LOG = Logger.getLogger("io.jrxe");

    final Breakpoint breakpoint = new Breakpoint();
    final Queue<Throwable> logged = new ConcurrentLinkedQueue<>();
    final LockValidator validator = LockValidator.create();
    final Rxe rxe;
    final ConnectionManager manager;
    final Device device;
    final EventFile clients;

    private final Rxe clientRxe;
    private final AtomicInteger qpNumbers = new AtomicInteger(100);
    private volatile boolean linkUp = true;

    LoopbackCm(int callbackThreads) {
        this(callbackThreads, PATIENCE);
    }

    LoopbackCm(int callbackThreads, Duration responseTimeout) {
        LOG.setFilter(record -> record.getThrown() != null && !logged.add(record.getThrown()));
        DeviceOptions anyPort = DeviceOptions.builder().udpPort(0).build();
        rxe = Internals.RUN_IN
                .of(Rxe.builder().lockValidator(validator).deviceOptions(anyPort))
                .apply(new Environment(
                        new SystemScheduler(), new SecureRandom(), new OnlyLoopback(), new SocketLinks()))
                .build();
        ConnectionManager.Builder builder = ConnectionManager.builder(rxe);
        CmInternals.CONFIG.of(builder).tracer = breakpoint;
        manager = builder.callbackThreads(callbackThreads)
                .responseTimeout(responseTimeout)
                .build();
        device = openDevice();
        clientRxe = Rxe.builder().deviceOptions(anyPort).build();
        clients = EventFile.open(ConnectionManager.create(clientRxe));
    }

    /** Reads and acknowledges the next event, which must be of this type. */
    static CmEvent next(EventFile file, CmEvent.Type type) {
        try {
            CmEvent event = file.await(PATIENCE);
            assertThat(event).as("the event %s", type).isNotNull();
            file.acknowledge(event);
            assertThat(event.type()).as("%s", event).isEqualTo(type);
            return event;
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    Device openDevice() {
        return rxe.openDevice(LOOPBACK);
    }

    void setLink(boolean up) {
        linkUp = up;
        Internals.STACK.of(rxe).netdevs.portEvent();
    }

    /** Parameters that name a queue pair of the caller's. No data flows, so it need not exist. */
    ConnectParameters offer() {
        return ConnectParameters.defaults().withQpNumber(qpNumbers.incrementAndGet());
    }

    /** Sends a request to one of the devices. The answer comes to {@link #clients}. */
    CmId request(Device target) {
        CmId id = clients.createId(PortSpace.TCP);
        id.setPeerUdpPort(target.address().getPort());
        id.resolveAddress(BOUND, PATIENCE);
        next(clients, ADDRESS_RESOLVED);
        id.resolveRoute();
        next(clients, ROUTE_RESOLVED);
        id.connect(offer(), PATIENCE);
        return id;
    }

    CmId connect(Device target) {
        CmId id = request(target);
        next(clients, CONNECT_RESPONSE);
        id.establish();
        return id;
    }

    @Override
    public void close() {
        breakpoint.open();
        try (validator) {
            Background.start(rxe::close).finishes("closing the Rxe");
            clientRxe.close();
            assertThat(validator.drainReports()).isEmpty();
            assertThat(logged).isEmpty();
        } finally {
            LOG.setFilter(null);
        }
    }

    /** A host whose every route starts at the loopback address, and whose link the test switches. */
    private final class OnlyLoopback implements HostNetwork {
        @Override
        public NetdevState netdevOf(InetAddress local) {
            return isLocal(local) ? new NetdevState("lo", 1, 65536, linkUp, true) : NetdevState.ABSENT;
        }

        @Override
        public boolean isLocal(InetAddress address) {
            return addresses().contains(address);
        }

        @Override
        public List<InetAddress> addresses() {
            return List.of(LOOPBACK);
        }

        @Override
        public InetAddress sourceFor(InetAddress destination) {
            return LOOPBACK;
        }
    }
}
