package io.jrxe.verbs;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.internal.Internals;
import io.jrxe.internal.lane.Handoff;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.link.BackgroundThread;
import io.jrxe.internal.link.SocketLink;
import io.jrxe.internal.lockdep.Lockdep;
import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.testing.Fabric;
import io.jrxe.testing.Log;
import io.jrxe.testing.Side;
import io.netty.channel.nio.NioIoHandler;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a JVM can do to a device: a full heap, a full stack, and virtual threads with no carrier. */
class HostTroubleTest {
    private static final long PATIENCE_S = Side.PATIENCE.toSeconds();

    @AutoClose
    private final Log log = new Log();

    @ParameterizedTest
    @EnumSource(names = {"NATIVE", "NIO"})
    void theBackgroundThreadOutlivesAnError(Fabric fabric) {
        try (Fabric.Devices devices = fabric.open()) {
            Fabric.Connection link = devices.connect();
            ((SocketLink<?>) Internals.DEVICE.of(link.b().device).link).background.execute(() -> {
                throw new OutOfMemoryError("on the background thread");
            });

            link.a().perform(link.a().request(8).read(link.b().region.remote())).check();
            Side.spinUntil(() -> !log.lines.isEmpty());
        }
    }

    /** In a JVM of its own, where the handler has never run before. */
    @Test
    void theBackgroundThreadOutlivesAHeapThatStaysFull() throws Exception {
        Process jvm = new ProcessBuilder(
                        System.getProperty("java.home") + "/bin/java",
                        "-Xmx16m",
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        FullHeap.class.getName())
                .redirectErrorStream(true)
                .start();

        assertThat(jvm.inputReader().lines()).contains("it goes on");
    }

    static final class FullHeap {
        private static Object[] hoard;

        public static void main(String[] args) throws InterruptedException {
            BackgroundThread thread = new BackgroundThread("test", NioIoHandler.newFactory());
            thread.execute(FullHeap::fill);
            thread.execute(() -> {
                hoard = null;
                System.out.println("it goes on");
                System.exit(0);
            });
            long patienceMs = Side.PATIENCE.toMillis();
            Thread.currentThread().join(1); // the next one must need no memory
            thread.start();
            Thread.currentThread().join(patienceMs);
            hoard = null;
        }

        /** The first few errors have stack traces, which leave room behind. */
        private static void fill() {
            for (int errors = 0; ; ) {
                try {
                    hoard = new Object[] {hoard};
                } catch (OutOfMemoryError e) {
                    if (++errors == 10) {
                        throw e;
                    }
                }
            }
        }
    }

    @Test
    void aTaskReachesAnExecutorThatHadNoMemoryAtFirst() throws InterruptedException {
        try (Fabric.Devices devices = Fabric.NIO.open()) {
            Lane lane = Internals.DEVICE.of(devices.one()).lanes.first;
            AtomicInteger tries = new AtomicInteger();
            CountDownLatch ran = new CountDownLatch(1);
            Executor shortOfMemory = task -> {
                if (tries.incrementAndGet() < 3) {
                    throw new OutOfMemoryError();
                }
                task.run();
            };
            lane.run(new Handoff(lane, shortOfMemory, ran::countDown)::submit);

            assertThat(ran.await(PATIENCE_S, SECONDS)).isTrue();
            assertThat(tries).hasValue(3);
        }
    }

    /** On the way back up, each frame tries a call, so the overflow strikes at every depth that a call can have. */
    @Test
    void aStackOverflowStrikesBeforeTheLockAndFailsNothing() throws Exception {
        try (Fabric.Devices devices = Fabric.NIO.open()) {
            Fabric.Connection link = devices.connect();
            Side side = link.a();
            SendRequest write = side.request(8).write(link.b().region.remote()).signalled(false);
            side.perform(side.request(8).write(link.b().region.remote())).check(); // its classes are loaded
            Thread deep = new Thread(null, () -> postAtEveryDepth(side, write, new int[1]), "deep", 256 << 10);
            deep.start();
            deep.join();

            assertThat(CompletableFuture.supplyAsync(side.qp::state).get(PATIENCE_S, SECONDS))
                    .isEqualTo(QpState.RTS);
            assertThat(log.lines).isEmpty();
        }
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void aVirtualThreadWithNoCarrierKeepsNobodyFromAFreeLock() throws Exception {
        TrackedLock lock = Lockdep.disabled().newFairLock("contended");
        int carriers = Runtime.getRuntime().availableProcessors();
        CountDownLatch hogging = new CountDownLatch(carriers);
        AtomicBoolean over = new AtomicBoolean();
        Thread platform = new Thread(() -> lock.run(() -> {}));
        lock.lock();
        try {
            Thread first = startVirtual(() -> lock.run(() -> {}));
            Side.spinUntil(() -> isWaiting(first));
            for (int i = 0; i < carriers; i++) {
                startVirtual(() -> {
                    hogging.countDown();
                    while (!over.get()) {
                        Thread.onSpinWait();
                    }
                });
            }
            hogging.await();
            platform.start();
            Side.spinUntil(() -> isWaiting(platform));
        } finally {
            lock.unlock();
        }
        platform.join(Side.PATIENCE.toMillis());
        boolean gotTheLock = !platform.isAlive();
        over.set(true);

        assertThat(gotTheLock).isTrue();
    }

    @SuppressWarnings("InfiniteRecursion")
    private static void postAtEveryDepth(Side side, SendRequest write, int[] posted) {
        try {
            postAtEveryDepth(side, write, posted);
        } catch (StackOverflowError expected) {
            // The way back begins.
        }
        if (posted[0] < 10) {
            side.qp.post(write);
            posted[0]++;
        }
    }

    private static boolean isWaiting(Thread thread) {
        return List.of(Thread.State.WAITING, Thread.State.TIMED_WAITING).contains(thread.getState());
    }

    private static Thread startVirtual(Runnable task) throws ReflectiveOperationException {
        return (Thread)
                Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
    }
}
