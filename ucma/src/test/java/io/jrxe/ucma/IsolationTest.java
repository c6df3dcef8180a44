package io.jrxe.ucma;

import static io.jrxe.verbs.RdmaException.Reason.WORK_FAILED;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.verbs.Access;
import io.jrxe.verbs.FlushType;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.MemoryWindow;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.RemoteRegion;
import io.jrxe.verbs.SendRequest;
import java.lang.ref.WeakReference;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** One host has two listeners and dials two servers. Each of its peers is handed a descriptor, and tries it. */
class IsolationTest extends TwoHosts {
    private static final Access[] RIGHTS = {
        Access.LOCAL_WRITE, Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC, Access.WINDOW_BIND
    };

    private final EndpointListener first = servers.listen(ADDRESS);
    private final EndpointListener second = servers.listen(new InetSocketAddress("0.0.0.0", 7472));
    private final EndpointListener far = clients.listen(new InetSocketAddress("192.0.2.2", 7471));
    private final EndpointListener otherFar = clients.listen(new InetSocketAddress("192.0.2.2", 7472));

    enum Peer {
        CLIENT_OF_FIRST,
        CLIENT_OF_SECOND,
        SERVER,
        OTHER_SERVER
    }

    record Connection(Endpoint ours, Endpoint theirs) {}

    @ParameterizedTest
    @EnumSource
    void anEndpointsBufferIsForItsPeerAlone(Peer peer) throws InterruptedException {
        Connection own = connect(peer);
        RemoteRegion buffer = own.ours().register(word(), RIGHTS).remote();
        assertThat(whoReaches(buffer)).isEmpty();
        assertThat(own.theirs().fetchAndAdd(buffer, 1, TIMEOUT)).isZero();
    }

    @Test
    void aListenersRegionIsForItsClientsAlone() throws InterruptedException {
        assertThat(whoReaches(allocate(first.protectionDomain()))).containsExactly(Peer.CLIENT_OF_FIRST);
    }

    @ParameterizedTest
    @EnumSource
    void anEndpointsDomainOutlivesItAndServesPeersOfItsKind(Peer peer) throws InterruptedException {
        Connection earlier = connect(peer);
        RemoteRegion region = allocate(earlier.ours().protectionDomain());
        earlier.ours().close();
        earlier = null;
        System.gc(); // only the region keeps its domain
        assertThat(whoReaches(region)).containsExactly(peer);
    }

    @Test
    void aRegionForAllEndpointsIsForEveryPeer() throws InterruptedException {
        ProtectionDomain all = servers.protectionDomain(first.protectionDomain().device());
        assertThat(whoReaches(allocate(all))).containsExactly(Peer.values());
    }

    @Test
    void namingAListenersDomainSharesItButNotAnEndpointsBuffer() throws InterruptedException {
        EndpointOptions sharing = EndpointOptions.builder()
                .protectionDomain(first.protectionDomain())
                .build();
        Connection dialled = dial(far, sharing);
        assertThat(whoReaches(dialled.ours().register(word(), RIGHTS).remote())).isEmpty();
        assertThat(dialled.theirs().fetchAndAdd(allocate(first.protectionDomain()), 1, TIMEOUT))
                .isZero();
    }

    @Test
    void localWorkMayUseAnyRegion() throws InterruptedException {
        Connection other = connect(Peer.SERVER);
        for (MemoryRegion region : List.of(
                connect(Peer.CLIENT_OF_SECOND).ours().register(text("relayed")),
                connect(Peer.OTHER_SERVER).ours().protectionDomain().register(text("relayed")),
                first.protectionDomain().register(text("relayed")))) {
            other.ours().post(new SendRequest().send().local(region), TIMEOUT);
            assertThat(other.theirs().receive(TIMEOUT).text()).isEqualTo("relayed");
        }
    }

    @Test
    void aWindowOfType2GrantsToItsBindersPeerAndOneOfType1ToNobodyNew() throws InterruptedException {
        Connection owner = connect(Peer.CLIENT_OF_FIRST);
        Connection binder = connect(Peer.SERVER);
        MemoryRegion region = owner.ours().register(word(), RIGHTS);
        MemoryWindow wide = first.protectionDomain().createWindow(MemoryWindow.Type.TYPE_1);
        MemoryWindow narrow = first.protectionDomain().createWindow(MemoryWindow.Type.TYPE_2);
        for (MemoryWindow window : List.of(wide, narrow)) {
            binder.ours().post(new SendRequest().bind(window, region, 0, 8, Access.REMOTE_ATOMIC), TIMEOUT);
            assertThat(whoReaches(window.remote())).isEmpty();
        }
        assertThat(owner.theirs().fetchAndAdd(wide.remote(), 1, TIMEOUT)).isZero();
        assertThat(binder.theirs().fetchAndAdd(narrow.remote(), 1, TIMEOUT)).isOne();
    }

    @Test
    void onlyItsOwnPeersMayInvalidateOrFlushARegion() throws InterruptedException {
        Connection other = connect(Peer.SERVER);
        MemoryRegion fast = first.protectionDomain().createFastRegion();
        other.ours().post(new SendRequest().fastRegister(fast, 4096, List.of(word()), Access.FLUSH_GLOBAL), TIMEOUT);
        SendRequest flush = new SendRequest().flushRegion(fast.key(), FlushType.GLOBAL);

        assertFails(WORK_FAILED, connect(Peer.CLIENT_OF_SECOND).theirs().postAsync(flush));
        assertFails(
                WORK_FAILED,
                connect(Peer.CLIENT_OF_SECOND)
                        .theirs()
                        .postAsync(new SendRequest().send().invalidateRemote(fast.key())));
        Endpoint entitled = connect(Peer.CLIENT_OF_FIRST).theirs();
        entitled.post(flush, TIMEOUT);
        other.ours().post(new SendRequest().invalidate(fast.key()), TIMEOUT);
        assertFails(WORK_FAILED, entitled.postAsync(flush));
    }

    @Test
    void closingAListenersDomainEndsNoOtherConnection() throws InterruptedException {
        Connection doomed = connect(Peer.CLIENT_OF_FIRST);
        Connection other = connect(Peer.CLIENT_OF_SECOND);
        first.protectionDomain().close();
        assertThat(doomed.ours().queuePair().isClosed()).isTrue();
        for (Connection live : List.of(other, connect(Peer.CLIENT_OF_FIRST))) {
            live.ours().send(text("alive"), TIMEOUT);
        }
    }

    @Test
    void anEmptyDomainIsForgotten() throws InterruptedException {
        Connection connection = connect(Peer.SERVER);
        WeakReference<ProtectionDomain> domain =
                new WeakReference<>(connection.ours().protectionDomain());
        connection.ours().register(word(), RIGHTS);
        connection.ours().close();
        connection = null;
        network.run(TIMEOUT);
        connect(Peer.OTHER_SERVER).ours().send(text("the engine's spare entries move on"), TIMEOUT);
        System.gc();
        assertThat(domain.get()).isNull();
    }

    /** A refusal ends a connection, so each try has a new one. */
    private Set<Peer> whoReaches(RemoteRegion region) throws InterruptedException {
        Set<Peer> reaching = EnumSet.noneOf(Peer.class);
        for (Peer peer : Peer.values()) {
            for (CompletableFuture<?> attempt : List.of(
                    connect(peer).theirs().readAsync(region, word()),
                    connect(peer).theirs().writeAsync(word(), region),
                    connect(peer).theirs().fetchAndAddAsync(region, 0))) {
                if (attempt.handle((result, failure) -> failure == null).join()) {
                    reaching.add(peer);
                } else {
                    assertFails(WORK_FAILED, attempt).contains("REM_ACCESS_ERR");
                }
            }
        }
        return reaching;
    }

    private Connection connect(Peer peer) throws InterruptedException {
        return switch (peer) {
            case CLIENT_OF_FIRST -> accept(first);
            case CLIENT_OF_SECOND -> accept(second);
            case SERVER -> dial(far, EndpointOptions.defaults());
            case OTHER_SERVER -> dial(otherFar, EndpointOptions.defaults());
        };
    }

    private Connection accept(EndpointListener on) throws InterruptedException {
        var address = new InetSocketAddress("192.0.2.1", on.localAddress().getPort());
        var connecting = clients.connectAsync(address, EndpointOptions.defaults(), TIMEOUT);
        return new Connection(on.accept(TIMEOUT), connecting.join());
    }

    private Connection dial(EndpointListener to, EndpointOptions options) throws InterruptedException {
        var connecting = servers.connectAsync(to.localAddress(), options, TIMEOUT);
        Endpoint theirs = to.accept(TIMEOUT);
        return new Connection(connecting.join(), theirs);
    }

    private static RemoteRegion allocate(ProtectionDomain domain) {
        return domain.allocate(8, RIGHTS).remote();
    }

    private static ByteBuffer word() {
        return ByteBuffer.allocateDirect(16).alignedSlice(8).limit(8);
    }
}
