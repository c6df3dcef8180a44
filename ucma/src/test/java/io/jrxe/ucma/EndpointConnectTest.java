package io.jrxe.ucma;

import static io.jrxe.verbs.RdmaException.Reason.DISCONNECTED;
import static io.jrxe.verbs.RdmaException.Reason.IN_USE;
import static io.jrxe.verbs.RdmaException.Reason.REJECTED;
import static io.jrxe.verbs.RdmaException.Reason.TIMED_OUT;
import static io.jrxe.verbs.RdmaException.Reason.UNREACHABLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.jrxe.cma.ConnectParameters;
import io.jrxe.verbs.Counter;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class EndpointConnectTest extends TwoHosts {
    @Test
    void privateDataAndReadDepthsCrossBothWays() throws InterruptedException {
        listener = servers.listen(ADDRESS);
        ConnectParameters depths =
                ConnectParameters.defaults().withInitiatorDepth(4).withResponderResources(2);
        client = clients.prepare(
                ADDRESS, EndpointOptions.builder().parameters(depths).build(), TIMEOUT);
        CompletableFuture<Endpoint> connecting = client.connectAsync(TIMEOUT, (byte) 1, (byte) 2);

        ConnectRequest request = listener.nextRequestAsync().join();
        assertThat(request.privateData()).startsWith(1, 2, 0).hasSize(56);
        assertThat(request.responderResources()).isEqualTo(4);
        assertThat(request.initiatorDepth()).isEqualTo(2);
        assertThat(request.remoteAddress()).isEqualTo(client.localAddress());
        server = request.accept((byte) 3);
        request.close();

        assertThat(connecting.join().privateData()).startsWith(3, 0);
        assertThat(client.queuePair().query().maxRequesterReads()).isEqualTo(4);
        settle();
        assertThat(server.privateData()).startsWith(1, 2, 0);
        assertThat(server.isClosed()).isFalse();
        assertThatIllegalStateException().isThrownBy(request::reject);
    }

    @Test
    void aRejectionCarriesItsReason() throws InterruptedException {
        servers.listen(ADDRESS).serve(request -> request.reject((byte) 42));
        client = clients.prepare(ADDRESS, EndpointOptions.defaults(), TIMEOUT);

        assertFails(REJECTED, () -> client.connect(TIMEOUT)).contains("192.0.2.1:7471");
        assertThat(client.privateData()).startsWith(42);
        assertThat(client.isClosed()).isTrue();
    }

    @Test
    void eachFailureNamesTheAddress() {
        listener = servers.listen(ADDRESS);
        assertFails(IN_USE, () -> servers.listen(ADDRESS)).contains("192.0.2.1:7471");
        assertFails(TIMED_OUT, () -> listener.accept(Duration.ofSeconds(1))).contains("192.0.2.1:7471");
        assertFails(REJECTED, () -> clients.connect(new InetSocketAddress("192.0.2.1", 9), TIMEOUT))
                .contains("192.0.2.1:9");
        assertFails(UNREACHABLE, () -> clients.connect(new InetSocketAddress("2001:db8::1", 9), TIMEOUT))
                .contains("2001:db8:");
    }

    @Test
    void aSilentServerEndsTheConnectAtItsDeadline() {
        network.loss(1);
        assertFails(UNREACHABLE, () -> clients.connect(ADDRESS, Duration.ofSeconds(2)))
                .contains("192.0.2.1:7471");
        assertThat(network.now()).isBetween(Duration.ofSeconds(2), Duration.ofMillis(2010));
    }

    @Test
    void tooMuchPrivateDataIsRefusedAndCanBeTriedAgain() throws InterruptedException {
        listener = servers.listen(ADDRESS);
        client = clients.prepare(ADDRESS, EndpointOptions.defaults(), TIMEOUT);
        assertThatIllegalArgumentException().isThrownBy(() -> client.connect(TIMEOUT, new byte[57]));
        CompletableFuture<Endpoint> connecting = client.connectAsync(TIMEOUT, new byte[56]);
        ConnectRequest request = listener.nextRequest(TIMEOUT);
        assertThatIllegalArgumentException().isThrownBy(() -> request.accept(new byte[197]));
        request.accept(new byte[196]);
        assertThat(connecting.join().isClosed()).isFalse();
    }

    @Test
    void whatTheServerSendsAtOnceWaitsForTheClientToBeReady() throws InterruptedException {
        listener = servers.listen(ADDRESS);
        CompletableFuture<Endpoint> connecting = connectAsync();
        ConnectRequest request = listener.nextRequest(TIMEOUT);
        network.dropOnce(packet -> packet.source().getAddress().equals(ADDRESS.getAddress()));

        request.accept().send(text("early"), TIMEOUT);

        assertThat(connecting.join().receive(TIMEOUT).text()).isEqualTo("early");
        assertThat(connecting.join().id().device().counter(Counter.DROP_WRONG_STATE))
                .isZero();
    }

    @Test
    void aClientThatGaveUpLeavesTheBacklog() throws InterruptedException {
        listener = servers.listen(ADDRESS, EndpointOptions.builder().backlog(1).build());
        CompletableFuture<Endpoint> impatient = connectAsync();
        settle();
        assertFails(REJECTED, connectAsync());

        assertThat(impatient.cancel(false)).isTrue();
        settle();
        connect();
        assertThat(server.remoteAddress()).isEqualTo(client.localAddress());
    }

    @Test
    void acceptingAClientThatGaveUpFails() throws InterruptedException {
        listener = servers.listen(ADDRESS);
        CompletableFuture<Endpoint> impatient = connectAsync();
        ConnectRequest request = listener.nextRequest(TIMEOUT);
        impatient.cancel(false);
        settle();

        assertFails(REJECTED, request::accept);
        request.reject();
    }

    @Test
    void aHandlerThatThrowsCostsOnlyItsOwnClient() throws InterruptedException {
        AtomicInteger calls = new AtomicInteger();
        servers.listen(ADDRESS).serve(request -> {
            if (calls.getAndIncrement() == 0) {
                throw new IllegalStateException("thrown on purpose by a test");
            }
            request.accept();
        });
        assertFails(REJECTED, connectAsync());
        assertThat(clients.connect(ADDRESS, TIMEOUT).isClosed()).isFalse();
    }

    @Test
    void aHandlerThatThrowsAnErrorRejectsItsClientToo() {
        servers.listen(ADDRESS).serve(request -> {
            throw new AssertionError("thrown on purpose by a test");
        });
        assertFails(REJECTED, connectAsync());
    }

    @Test
    void closingAListenerRejectsWhoWaitsAndSparesWhoWasAccepted() throws InterruptedException {
        connect();
        CompletableFuture<Endpoint> waiting = connectAsync();
        settle();

        listener.close();
        listener.close();

        assertFails(REJECTED, waiting);
        assertFails(DISCONNECTED, () -> listener.accept(TIMEOUT)).endsWith("is closed");
        client.send(text("still here"), TIMEOUT);
        servers.listen(ADDRESS).close();
    }

    @Test
    void aWildcardListenerChoosesItsPort() throws InterruptedException {
        listener = servers.listen(new InetSocketAddress("0.0.0.0", 0));
        listener.serve(ConnectRequest::accept);
        InetSocketAddress address =
                new InetSocketAddress("192.0.2.1", listener.localAddress().getPort());

        assertThat(clients.connect(address, TIMEOUT).remoteAddress()).isEqualTo(address);
        assertThatIllegalStateException().isThrownBy(listener::protectionDomain);
    }

    private CompletableFuture<Endpoint> connectAsync() {
        return clients.connectAsync(ADDRESS, EndpointOptions.defaults(), TIMEOUT);
    }
}
