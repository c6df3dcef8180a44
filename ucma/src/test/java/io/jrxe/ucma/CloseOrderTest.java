package io.jrxe.ucma;

import static io.jrxe.ucma.Background.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectionManager;
import io.jrxe.cma.PortSpace;
import io.jrxe.internal.Internals;
import io.jrxe.internal.device.DeviceContext;
import io.jrxe.internal.device.DeviceWatcher;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.Rxe;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A close is held half way, while other threads close the same thing or try to use it. */
class CloseOrderTest {
    private final Rxe rxe = Rxe.builder()
            .deviceOptions(DeviceOptions.builder().udpPort(0).build())
            .build();
    private final CompletableFuture<Void> held = new CompletableFuture<>();
    private final CompletableFuture<Void> released = new CompletableFuture<>();

    @AfterEach
    void closeStack() {
        released.complete(null);
        rxe.close();
    }

    @ParameterizedTest
    @CsvSource({"device, device", "device, rxe", "rxe, device", "rxe, rxe"})
    void aSecondCloseReturnsWithThePortFree(String first, String second) {
        Device device = rxe.openDevice(LoopbackCm.LOOPBACK);
        holdClosingDevices();
        Background one = Background.start(first.equals("rxe") ? rxe::close : device::close);
        Background.await(held, "the first close");
        Background other = Background.start(() -> {
            (second.equals("rxe") ? rxe : device).close();
            new DatagramSocket(device.address()).close();
        });
        assertThat(other.blocksIn("close")).isTrue();
        released.complete(null);
        one.finishes("the first close");
        other.finishes("the second close");
    }

    @Test
    void aSecondCloseOfEndpointsWaitsForTheFirst() {
        Endpoints endpoints = Endpoints.create(rxe);
        EndpointListener listener = endpoints.listen(
                LoopbackCm.BOUND,
                EndpointOptions.builder()
                        .executor(task -> {
                            hold();
                            task.run();
                        })
                        .build());
        CompletableFuture<ConnectRequest> request = listener.nextRequestAsync();
        Background one = Background.start(endpoints::close);
        Background.await(held, "the first close");
        Background other = Background.start(endpoints::close);
        assertThat(other.blocksIn("closeChildren")).isTrue();
        released.complete(null);
        other.finishes("the second close");
        assertThat(request).isCompletedExceptionally();
        one.finishes("the first close");
    }

    @Test
    void aCallbackDoesNotWaitForTheCloseThatWaitsForIt() {
        CmId id = ConnectionManager.create(rxe).createId(PortSpace.TCP, event -> {
            hold();
            rxe.close();
            return true;
        });
        id.resolveAddress(LoopbackCm.BOUND, PATIENCE);
        Background.await(held, "the callback");
        Background first = Background.start(rxe::close);
        assertThat(first.blocksIn("awaitCallback")).isTrue();
        released.complete(null);
        first.finishes("the first close");
    }

    @Test
    void norDoesTheCallbackOfAnotherStack() {
        rxe.openDevice(LoopbackCm.LOOPBACK);
        holdClosingDevices();
        Background.start(rxe::close);
        Background.await(held, "the first close");
        try (Rxe other = Rxe.builder().deviceOptions(rxe.deviceOptions()).build()) {
            CompletableFuture<Void> returned = new CompletableFuture<>();
            ConnectionManager.create(other)
                    .createId(PortSpace.TCP, event -> {
                        rxe.close();
                        return returned.complete(null);
                    })
                    .resolveAddress(LoopbackCm.BOUND, PATIENCE);
            try {
                Background.await(returned, "the callback's close");
            } finally {
                released.complete(null);
            }
        }
    }

    /** The manager is told that the device closes before it is told that it has opened. */
    @Test
    void nothingKeepsADeviceThatClosedAsItOpened() {
        CompletableFuture<Background> closing = new CompletableFuture<>();
        Runnable closer = Internals.STACK.of(rxe).watch(new DeviceWatcher() {
            @Override
            public void opened(DeviceContext device) {
                closing.complete(Background.start(device::close));
                Background.await(held, "the close");
            }

            @Override
            public void closing(DeviceContext device) {}
        });
        Endpoints endpoints = Endpoints.create(rxe);
        holdClosingDevices();
        Device doomed = rxe.openDevice(LoopbackCm.LOOPBACK);
        closer.run();
        TwoHosts.assertFails(RdmaException.Reason.DISCONNECTED, () -> endpoints.protectionDomain(doomed));
        released.complete(null);
        closing.join().finishes("the close");

        CmId id = endpoints.connectionManager().createId(PortSpace.TCP, event -> true);
        id.bind(new InetSocketAddress(LoopbackCm.LOOPBACK, 0));
        assertThat(id.device().isClosed()).isFalse();
    }

    private void holdClosingDevices() {
        Internals.STACK.of(rxe).watch(device -> hold());
    }

    private void hold() {
        held.complete(null);
        released.join();
    }
}
