package io.jrxe.ucma;

import static io.jrxe.cma.CmEvent.Type.*;
import static io.jrxe.cma.PortSpace.TCP;
import static io.jrxe.ucma.Background.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jrxe.cma.CmCounter;
import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.lockdep.CheckedLock;
import io.jrxe.lockdep.LockReport;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.RdmaException;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/**
 * Linux bug 5: an application takes its configuration lock in a connection's callback, and holds it while it closes the
 * listener. That is safe, and the validator must know it.
 */
class ListenerClassTest {
    @AutoClose
    private final LoopbackCm cm = new LoopbackCm(1);

    private final CheckedLock configuration = cm.validator.newLock("configuration");
    private final CompletableFuture<Void> wanted = new CompletableFuture<>();
    private final CompletableFuture<Void> taken = new CompletableFuture<>();
    private volatile CmEvent.Type lockingEvent = ESTABLISHED;

    @Test
    void aBoundListenerMakesNoCycle() {
        assertNoCycle(listen(LoopbackCm.BOUND), cm.device);
    }

    @Test
    void aWildcardOnTwoDevicesMakesNoCycle() {
        Device second = cm.openDevice();
        assertNoCycle(listen(LoopbackCm.WILDCARD), second);
    }

    @Test
    void aWildcardWhoseDeviceCameLaterMakesNoCycle() {
        CmId listener = listen(LoopbackCm.WILDCARD);
        Device later = cm.openDevice();
        cm.device.close();
        assertNoCycle(listener, later);
    }

    @Test
    void anUnusedIdThatListensMakesNoCycle() {
        listen(LoopbackCm.BOUND);
        CmId unused = cm.manager.createId(TCP, this::serve);
        unused.listen(0);
        assertNoCycle(unused, cm.device);
    }

    @Test
    void aFailedBindMakesNoCycle() {
        listen(LoopbackCm.BOUND);
        serveOneConnection(cm.device);
        underTheLock(() -> assertThatThrownBy(() -> listen(LoopbackCm.BOUND)).isInstanceOf(RdmaException.class));
        assertThat(cm.validator.drainReports()).isEmpty();
    }

    @Test
    void closingAListenerDoesNotWaitForAConnectionsCallback() {
        CmId listener = listen(LoopbackCm.WILDCARD);
        underTheLock(() -> {
            cm.connect(cm.device);
            Background.await(wanted, "ESTABLISHED");
            cm.request(cm.device);
            Background.awaitUntil(() -> cm.manager.counter(CmCounter.HALF_OPEN) == 1, "the second request");
            Background.start(listener::close).finishes("closing the listener");
        });

        assertThat(LoopbackCm.next(cm.clients, REJECTED).status()).isEqualTo(28);
        Background.await(taken, "ESTABLISHED");
    }

    @Test
    void aLockTakenInTheRequestIsATrueCycle() {
        lockingEvent = CONNECT_REQUEST;
        CmId listener = listen(LoopbackCm.BOUND);
        serveOneConnection(cm.device);
        underTheLock(listener::close);

        assertThat(cm.validator.drainReports()).singleElement().satisfies(report -> {
            assertThat(report.kind()).isEqualTo(LockReport.Kind.CYCLE);
            assertThat(report.lockClasses()).containsExactlyInAnyOrder("configuration", "cm listener handler");
        });
    }

    @Test
    void anIdThatWasBoundFirstListensAndItsReportNamesTheRemedy() {
        CmId listener = cm.manager.createId(TCP, this::serve);
        listener.bind(LoopbackCm.WILDCARD);
        assertThatIllegalStateException()
                .isThrownBy(listener::reclassifyForListen)
                .withMessageContaining("before bind");
        listener.listen(0);
        serveOneConnection(cm.device);
        underTheLock(listener::close);

        assertThat(cm.validator.drainReports()).singleElement().asString().contains("reclassifyForListen()");
    }

    @Test
    void aReclassifiedIdCanOnlyListen() {
        CmId id = cm.manager.createId(TCP, this::serve);
        id.reclassifyForListen();
        assertThatIllegalStateException().isThrownBy(() -> id.resolveAddress(LoopbackCm.BOUND, PATIENCE));
    }

    private void assertNoCycle(CmId listener, Device device) {
        serveOneConnection(device);
        underTheLock(listener::close);
        assertThat(cm.validator.drainReports()).as("lock reports").isEmpty();
    }

    private CmId listen(InetSocketAddress address) {
        return cm.manager.listen(TCP, address, 0, this::serve);
    }

    private void serveOneConnection(Device device) {
        cm.connect(device);
        Background.await(taken, "the callback");
    }

    private boolean serve(CmEvent event) {
        if (event.type() == lockingEvent) {
            wanted.complete(null);
            underTheLock(() -> taken.complete(null));
        }
        if (event.type() == CONNECT_REQUEST) {
            event.id().accept(cm.offer());
        }
        return true;
    }

    private void underTheLock(Runnable action) {
        configuration.lock();
        try {
            action.run();
        } finally {
            configuration.unlock();
        }
    }
}
