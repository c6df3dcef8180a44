package io.jrxe.internal.host;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.internal.Internals;
import io.jrxe.internal.device.Environment;
import io.jrxe.internal.device.SocketLinks;
import io.jrxe.internal.runtime.SystemScheduler;
import io.jrxe.lockdep.LockValidator;
import io.jrxe.verbs.AsyncEvent;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.Rxe;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Linux bug 2: port queries and refreshes pile up behind the network configuration lock. */
class NetdevMonitorTest {
    private static final long PATIENCE_SECONDS = Long.getLong("jrxe.test.patience", 30);
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final int PORT_EVENTS = 200;

    private final SlowHost host = new SlowHost();

    @AutoClose("shutdownNow")
    private final ExecutorService threads = Executors.newFixedThreadPool(4);

    @Test
    void queriesReturnWhileTheConfigurationLockIsHeld() throws Exception {
        try (Rxe rxe = Internals.RUN_IN
                .of(Rxe.builder())
                .apply(new Environment(new SystemScheduler(), new Random(1), host, new SocketLinks()))
                .build()) {
            Device device =
                    rxe.openDevice(LOOPBACK, DeviceOptions.builder().udpPort(0).build());
            try {
                host.stall(() -> Internals.STACK.of(rxe).netdevs.portEvent());
                host.state = link(1500, false);
                Callable<Boolean> query = () -> {
                    Internals.STACK.of(rxe).netdevs.portEvent();
                    return device.queryPort().isActive();
                };
                for (Future<Boolean> active :
                        threads.invokeAll(Collections.nCopies(PORT_EVENTS, query), PATIENCE_SECONDS, SECONDS)) {
                    assertThat(active.isCancelled()).as("a query hung").isFalse();
                    assertThat(active.get()).isTrue();
                }
            } finally {
                host.resume.complete(null);
            }

            assertThat(device.awaitEvent(Duration.ofSeconds(PATIENCE_SECONDS)).type())
                    .isEqualTo(AsyncEvent.Type.PORT_ERROR);
            assertThat(device.queryPort().isActive()).isFalse();
        }
    }

    @Test
    void aStormOfEventsMakesTwoRefreshesOnOneThread() throws Exception {
        try (LockValidator validator = LockValidator.create();
                SystemScheduler scheduler = new SystemScheduler();
                NetdevMonitor monitor = new NetdevMonitor(host, scheduler, Internals.LOCKDEP.of(validator))) {
            NetdevMonitor.Port port = monitor.watch(LOOPBACK, host.state, (old, now) -> {});
            host.stall(monitor::portEvent);
            for (int i = 1; i <= PORT_EVENTS; i++) {
                host.state = link(1500 + i, true);
                monitor.portEvent();
            }
            // Refreshes run in order, so this port's comes after all of the other's.
            CompletableFuture<NetdevState> last = new CompletableFuture<>();
            monitor.watch(InetAddress.getByAddress(new byte[4]), NetdevState.ABSENT, (old, now) -> last.complete(now));
            monitor.portEvent();
            host.resume.complete(null);
            last.get(PATIENCE_SECONDS, SECONDS);

            assertThat(host.readers.size()).as("refreshes").isEqualTo(2);
            assertThat(host.readers).containsOnly(host.readers.peek());
            assertThat(port.query().mtu()).isEqualTo(1500 + PORT_EVENTS);
            assertThat(validator.drainReports()).isEmpty();
        }
    }

    private static NetdevState link(int mtu, boolean up) {
        return new NetdevState("lo", 1, mtu, up, true);
    }

    /** A host whose interface can take for ever to read. The monitor reads it under the configuration lock. */
    private static final class SlowHost implements HostNetwork {
        final Queue<Thread> readers = new ConcurrentLinkedQueue<>();
        final CompletableFuture<Void> resume = new CompletableFuture<>();
        volatile NetdevState state = link(1500, true);

        private volatile CompletableFuture<Void> stalled;

        void stall(Runnable portEvent) throws Exception {
            stalled = new CompletableFuture<>();
            portEvent.run();
            stalled.get(PATIENCE_SECONDS, SECONDS);
        }

        @Override
        public NetdevState netdevOf(InetAddress local) {
            NetdevState seen = state;
            if (stalled != null && isLocal(local)) {
                readers.add(Thread.currentThread());
                stalled.complete(null);
                resume.join();
            }
            return seen;
        }

        @Override
        public InetAddress sourceFor(InetAddress destination) {
            return LOOPBACK;
        }

        @Override
        public List<InetAddress> addresses() {
            return List.of(LOOPBACK);
        }

        @Override
        public boolean isLocal(InetAddress address) {
            return address.equals(LOOPBACK);
        }
    }
}
