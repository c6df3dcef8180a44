package io.jrxe.ucma;

import static io.jrxe.cma.PortSpace.TCP;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.cma.CmCounter;
import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.RdmaException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** Threads that resolve, listen, connect, migrate and close ids, files and devices at random while the link flaps. */
final class StressRound {
    private static final int THREADS = 8;
    private static final int STEPS = 1500;
    private static final int PORTS = 2;
    private static final Duration TIMEOUT = Duration.ofMillis(100);

    private final LoopbackCm cm;
    private final long seed;
    private final AtomicLong clock = new AtomicLong();
    private final Map<CmId, IdHistory> histories = new ConcurrentHashMap<>();
    private final AtomicReferenceArray<CmId> ids = new AtomicReferenceArray<>(64);
    private final AtomicReferenceArray<EventFile> files = new AtomicReferenceArray<>(3);
    private final AtomicReferenceArray<Device> devices = new AtomicReferenceArray<>(3);
    private final Map<Device, ProtectionDomain> domains = new ConcurrentHashMap<>();
    /** Makes reading an event and noting it one step, so that the histories show the files' order. */
    private final Object reading = new Object();

    StressRound(LoopbackCm cm, long seed) {
        this.cm = cm;
        this.seed = seed;
        for (int i = 0; i < 3; i++) {
            files.set(i, EventFile.open(cm.manager));
            devices.set(i, i == 0 ? cm.device : cm.openDevice());
        }
    }

    void run(Map<CmEvent.Type, Long> totals) {
        IntStream.range(0, THREADS)
                .mapToObj(thread -> new Random(seed * THREADS + thread))
                .map(random -> Background.start(() -> work(random)))
                .toList()
                .forEach(thread -> thread.finishes("a thread of the stress run"));
        cm.setLink(true);
        settle();

        List.copyOf(histories.keySet()).forEach(this::close);
        cm.manager.close();
        assertThat(histories.values()).filteredOn(history -> !history.isSound()).isEmpty();
        assertThat(cm.breakpoint.tornDown).doesNotHaveDuplicates().containsAll(histories.keySet());
        assertThat(cm.manager.counter(CmCounter.OPEN_IDS)).isZero();
        assertThat(cm.manager.counter(CmCounter.TIMERS)).isZero();
        assertThat(histories.keySet())
                .allMatch(id -> !id.hasQueuePair() || id.queuePair().isClosed());
        for (CmEvent.Type type : CmEvent.Type.values()) {
            totals.merge(
                    type,
                    histories.values().stream()
                            .mapToLong(history -> history.count(type))
                            .sum(),
                    Long::sum);
        }
    }

    private void work(Random random) {
        for (int i = 0; i < STEPS; i++) {
            attempt(() -> step(random));
            if (random.nextInt(4) == 0) {
                LockSupport.parkNanos(random.nextInt(200_000)); // Lets the workers and the network in.
            }
        }
    }

    private void step(Random random) {
        int choice = random.nextInt(1000);
        int slot = random.nextInt(ids.length());
        int place = random.nextInt(3);
        CmId id = ids.get(slot);
        if (choice < 1) {
            devices.getAndSet(place, cm.openDevice()).close();
        } else if (choice < 3) {
            files.getAndSet(place, EventFile.open(cm.manager)).close();
        } else if (choice < 20) {
            cm.setLink(random.nextInt(8) != 0);
        } else if (choice < 60) {
            listen(random, slot, place);
        } else if (choice < 140) {
            CmId fresh = keep(slot, random.nextBoolean() ? files.get(place).createId(TCP) : newCallbackId());
            fresh.setPeerUdpPort(devices.get(place).address().getPort());
            advance(fresh, random.nextInt(PORTS));
        } else if (choice < 700 || id == null) {
            read(files.get(place));
        } else if (choice < 830) {
            files.get(place).migrate(id);
        } else if (choice < 900) {
            advance(id, random.nextInt(PORTS));
        } else if (choice < 980) {
            id.disconnect();
        } else {
            close(id);
        }
    }

    private void listen(Random random, int slot, int place) {
        InetSocketAddress host = random.nextInt(4) == 0 ? LoopbackCm.BOUND : LoopbackCm.WILDCARD;
        InetSocketAddress address = new InetSocketAddress(host.getAddress(), 1 + random.nextInt(PORTS));
        keep(
                slot,
                random.nextBoolean()
                        ? files.get(place).listen(TCP, address, 4)
                        : cm.manager.listen(TCP, address, 4, this::onEvent));
    }

    private CmId newCallbackId() {
        return cm.manager.createId(TCP, this::onEvent);
    }

    private CmId keep(int slot, CmId id) {
        history(id);
        CmId displaced = ids.getAndSet(slot, id);
        if (displaced != null) {
            close(displaced);
        }
        return id;
    }

    private void advance(CmId id, int port) {
        switch (id.state()) {
            case IDLE, ADDRESS_BOUND ->
                id.resolveAddress(new InetSocketAddress(LoopbackCm.LOOPBACK, 1 + port), TIMEOUT);
            case ADDRESS_RESOLVED -> id.resolveRoute();
            case ROUTE_RESOLVED -> equip(id).connect(ConnectParameters.defaults(), TIMEOUT);
            default -> {
                return;
            }
        }
        history(id).asked();
    }

    private CmId equip(CmId id) {
        ProtectionDomain domain = domains.computeIfAbsent(id.device(), Device::createProtectionDomain);
        id.createQueuePair(domain.queuePair(QpType.RC)
                .completionQueue(id.device().createCompletionQueue(2))
                .sendDepth(1)
                .receiveDepth(1));
        return id;
    }

    private boolean onEvent(CmEvent event) {
        boolean keep = react(event);
        note(event, clock.incrementAndGet());
        return keep;
    }

    private boolean read(EventFile file) {
        CmEvent event;
        synchronized (reading) {
            long tick = clock.incrementAndGet();
            event = file.poll();
            if (event == null) {
                return false;
            }
            note(event, tick);
            file.acknowledge(event);
        }
        if (!react(event)) {
            close(event.id());
        }
        return true;
    }

    private void note(CmEvent event, long tick) {
        boolean request = event.type() == CmEvent.Type.CONNECT_REQUEST;
        history(request ? event.listener() : event.id()).told(event.type(), tick);
        if (request) {
            history(event.id()).asked();
        }
    }

    /** Returns false to have the id closed. */
    private boolean react(CmEvent event) {
        CmId id = event.id();
        boolean whim = clock.get() % 8 == 0;
        return switch (event.type()) {
            case ADDRESS_RESOLVED, ROUTE_RESOLVED -> attempt(() -> advance(id, 0)) || !whim;
            case CONNECT_REQUEST -> !whim && attempt(() -> equip(id).accept(ConnectParameters.defaults()));
            case DISCONNECTED -> attempt(id::disconnect) && !whim;
            default -> !whim;
        };
    }

    private void close(CmId id) {
        id.close();
        history(id).closeReturned(clock.incrementAndGet());
    }

    private IdHistory history(CmId id) {
        return histories.computeIfAbsent(id, IdHistory::new);
    }

    /** Reads on until no id is owed an event. */
    private void settle() {
        List<IdHistory> owed = new ArrayList<>();
        try {
            Background.awaitUntil(
                    () -> {
                        boolean quiet = IntStream.range(0, files.length()).noneMatch(i -> read(files.get(i)));
                        owed.clear();
                        histories.values().stream()
                                .filter(history -> !history.isSettled())
                                .forEach(owed::add);
                        return quiet && owed.isEmpty();
                    },
                    "events");
        } catch (AssertionError e) {
            throw new AssertionError("lost events: " + owed, e);
        }
    }

    /** Another thread may have changed or closed anything, so a command may be refused, but only with a reason. */
    private static boolean attempt(Runnable command) {
        try {
            command.run();
            return true;
        } catch (RdmaException | IllegalStateException | IllegalArgumentException e) {
            assertThat(e.getMessage()).isNotBlank().doesNotContain("reference");
            return false;
        }
    }
}
