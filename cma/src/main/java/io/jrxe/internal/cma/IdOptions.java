package io.jrxe.internal.cma;

import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.Mtu;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** An id's options. Guarded by the state lock. */
public final class IdOptions {

    public boolean reuseAddress;
    public boolean addressFamilyOnly;
    public int typeOfService;
    /** 0.64 ms. */
    public int minRnrTimer = 12;

    public Mtu maxPathMtu = Mtu.MTU_4096;
    public int peerUdpPort = PacketLayout.ROCE_PORT;

    public @Nullable Integer ackTimeout;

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
