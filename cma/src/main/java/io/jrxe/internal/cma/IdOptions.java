package io.jrxe.internal.cma;

import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.Mtu;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** An id's options. Guarded by the state lock. */
public final class IdOptions {

    /** How long a peer may be silent by default, at every level. It outlasts a long pause for garbage collection. */
    public static final Duration PEER_TIMEOUT = Duration.ofSeconds(30);
    /** 537 ms, as Linux asks for over rxe. */
    static final int ACK_TIMEOUT = 17;

    public boolean reuseAddress;
    public boolean addressFamilyOnly;
    /** It is bound to the JDK's own wildcard, which stands for both IP versions, whichever it has itself. */
    boolean anyIpVersion;

    /** Whether the queue pair that its caller drives has an SRQ. */
    public boolean sharesReceives;

    public int typeOfService;
    /** 0.64 ms. */
    public int minRnrTimer = 12;

    public Mtu maxPathMtu = Mtu.MTU_4096;
    public int peerUdpPort = PacketLayout.ROCE_PORT;

    public @Nullable Integer ackTimeout;

    /**
     * Who will drive its lane, such as an event loop. Its queue pair, or those of a listener's requests, will then be made on {@link
     * CmIdPrivate#lane}, so their flows may have lanes. Null for bare verbs.
     */
    public @Nullable Object driver;

    /** The options of an id that a listener with these makes for a request. */
    IdOptions forRequestFrom(InetSocketAddress peer) {
        IdOptions inherited = new IdOptions();
        inherited.typeOfService = typeOfService;
        inherited.minRnrTimer = minRnrTimer;
        inherited.ackTimeout = ackTimeout;
        inherited.peerUdpPort = peer.getPort();
        return inherited;
    }

    int ackTimeoutOr(int fallback) {
        return ackTimeout == null ? fallback : ackTimeout;
    }

    AddressHandle handleTo(InetSocketAddress peer) {
        return AddressHandle.of(peer).withTrafficClass(typeOfService);
    }
}
