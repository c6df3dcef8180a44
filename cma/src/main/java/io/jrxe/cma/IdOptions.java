package io.jrxe.cma;

import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.Mtu;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** An id's options. Guarded by the state lock. */
final class IdOptions {
    static final int ROCE_UDP_PORT = 4791;

    boolean reuseAddress;
    boolean addressFamilyOnly;
    int typeOfService;
    /** 0.64 ms. */
    int minRnrTimer = 12;

    Mtu maxPathMtu = Mtu.MTU_4096;
    int peerUdpPort = ROCE_UDP_PORT;

    @Nullable
    Integer ackTimeout;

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
