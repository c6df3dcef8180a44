package io.jrxe.tools.linux;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.cma.ConnectionManager;
import io.jrxe.cma.PortSpace;
import io.jrxe.tools.Program;
import io.jrxe.ucma.EventFile;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.Rxe;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** No stock program sends private data, so the other end is private-data.c. */
@AgainstLinux
class PrivateDataLinuxTest {
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final int PORT = 7471;
    private static final int CONSUMER_REJECT = 28;
    private static final String REQUEST = "q".repeat(55) + ".";
    private static final String REJECT = "n".repeat(147) + ".";
    private static final String ACCEPT = "y".repeat(195) + ".";

    @AutoClose
    final Rxe rxe = Rxe.create();

    private final EventFile events = EventFile.open(ConnectionManager.create(rxe));

    @Test
    void linuxRejectsAndAccepts(LinuxPeer linux) throws Exception {
        Program server = linux.start(linux.compile(getClass(), "private-data", "-lrdmacm", "-libverbs")
                .toString());
        linux.awaitListener();
        CmEvent refusal = connect(linux);
        assertThat(refusal.type()).isEqualTo(CmEvent.Type.REJECTED);
        assertThat(refusal.status()).isEqualTo(CONSUMER_REJECT);
        assertThat(refusal.privateData()).asString(US_ASCII).isEqualTo(REJECT);
        assertThat(connect(linux).expect(CmEvent.Type.ESTABLISHED).privateData())
                .asString(US_ASCII)
                .isEqualTo(ACCEPT);
        assertThat(server.succeeds()).isEqualTo(("RDMA_CM_EVENT_CONNECT_REQUEST 0 " + REQUEST + "\n").repeat(2));
    }

    @Test
    void weRejectAndAccept(LinuxPeer linux) throws Exception {
        events.listen(PortSpace.TCP, new InetSocketAddress(linux.local(), PORT), 0);
        Program client = linux.start(linux.compile(getClass(), "private-data", "-lrdmacm", "-libverbs") + " "
                + linux.local().getHostAddress());
        takeRequest().reject(REJECT.getBytes(US_ASCII));
        withQueuePair(takeRequest()).accept(carrying(ACCEPT));
        assertThat(client.succeeds().lines())
                .containsExactly("RDMA_CM_EVENT_REJECTED 28 " + REJECT, "RDMA_CM_EVENT_ESTABLISHED 0 " + ACCEPT);
    }

    private CmEvent connect(LinuxPeer linux) throws InterruptedException {
        CmId id = events.createId(PortSpace.TCP);
        id.resolveAddress(new InetSocketAddress(linux.address(), PORT), PATIENCE);
        next().expect(CmEvent.Type.ADDRESS_RESOLVED).id().resolveRoute();
        next().expect(CmEvent.Type.ROUTE_RESOLVED);
        withQueuePair(id).connect(carrying(REQUEST), PATIENCE);
        return next();
    }

    private CmId takeRequest() throws InterruptedException {
        CmEvent request = next().expect(CmEvent.Type.CONNECT_REQUEST);
        assertThat(request.privateData()).asString(US_ASCII).isEqualTo(REQUEST);
        return request.id();
    }

    private CmEvent next() throws InterruptedException {
        CmEvent event = events.await(PATIENCE);
        events.acknowledge(event);
        return event;
    }

    private static CmId withQueuePair(CmId id) {
        id.createQueuePair(id.device()
                .createProtectionDomain()
                .queuePair(QpType.RC)
                .completionQueue(id.device().createCompletionQueue(16)));
        return id;
    }

    private static ConnectParameters carrying(String data) {
        return ConnectParameters.defaults().withPrivateData(data.getBytes(US_ASCII));
    }
}
