package io.jrxe.internal.cma;

import static io.jrxe.internal.wire.Addresses.show;
import static java.util.Objects.requireNonNull;

import io.jrxe.cma.PortSpace;
import io.jrxe.internal.host.HostNetwork;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Which ids own which ports, in both port spaces. Guarded by the state lock. */
public final class PortTable {
    private static final int FIRST_EPHEMERAL = 32768;
    private static final int EPHEMERAL_PORTS = 61000 - FIRST_EPHEMERAL;

    private final Map<Long, List<CmIdPrivate>> byServiceId = new HashMap<>();
    /** By port space, the ports that have an owner. */
    private final Map<PortSpace, BitSet> taken = Map.of(PortSpace.TCP, new BitSet(), PortSpace.UDP, new BitSet());

    private final RandomGenerator random;
    private final HostNetwork host;

    PortTable(RandomGenerator random, HostNetwork host) {
        this.random = random;
        this.host = host;
    }

    /** The service id of a REQ: {@code RDMA_PS_TCP} or {@code RDMA_PS_UDP}, and then the port. */
    public static long serviceId(PortSpace space, int port) {
        return (space == PortSpace.TCP ? 0x0106L : 0x0111L) << Short.SIZE | port;
    }

    /** Whether an id that is bound to the address takes the requests that come to a device. */
    static boolean covers(InetAddress bound, IdOptions options, InetAddress device) {
        if (!bound.isAnyLocalAddress()) {
            return Addresses.same(bound, device);
        }
        return bound instanceof Inet6Address
                ? device instanceof Inet6Address || !options.addressFamilyOnly
                : !(device instanceof Inet6Address) || (options.anyIpVersion && !options.addressFamilyOnly);
    }

    /** Gives the id the port, or for port 0 a free one, and returns its address with that port. */
    InetSocketAddress bind(CmIdPrivate id, InetSocketAddress wanted, @Nullable InetSocketAddress destination) {
        int port = wanted.getPort();
        if (port == 0) {
            port = ephemeral(id.portSpace, destination);
        } else {
            requireNoConflict(id, wanted, id.options.reuseAddress);
        }
        byServiceId
                .computeIfAbsent(serviceId(id.portSpace, port), key -> new ArrayList<>(1))
                .add(id);
        requireNonNull(taken.get(id.portSpace)).set(port);
        return new InetSocketAddress(wanted.getAddress(), port);
    }

    void release(CmIdPrivate id, int port) {
        byServiceId.computeIfPresent(serviceId(id.portSpace, port), (key, owners) -> {
            owners.remove(id);
            requireNonNull(taken.get(id.portSpace)).set(port, !owners.isEmpty());
            return owners.isEmpty() ? null : owners;
        });
    }

    void requireNoConflict(CmIdPrivate id, InetSocketAddress wanted, boolean reuse) {
        for (CmIdPrivate owner : owners(serviceId(id.portSpace, wanted.getPort()))) {
            InetAddress theirs = owner.localAddress().getAddress();
            boolean overlap = covers(theirs, owner.options, wanted.getAddress())
                    || covers(wanted.getAddress(), id.options, theirs);
            if (overlap && !owner.equals(id) && !(reuse && owner.options.reuseAddress)) {
                throw new RdmaException(
                        Reason.IN_USE, "cannot bind " + show(wanted) + ": the port is taken by " + owner);
            }
        }
    }

    List<CmIdPrivate> owners(long serviceId) {
        return byServiceId.getOrDefault(serviceId, List.of());
    }

    private int ephemeral(PortSpace space, @Nullable InetSocketAddress destination) {
        int port = unowned(space, destination == null);
        if (port == 0 && destination != null) {
            port = shared(space, destination);
        }
        if (port == 0) {
            throw new RdmaException(
                    Reason.ADDRESS_NOT_AVAILABLE, "all " + EPHEMERAL_PORTS + " ephemeral ports are taken");
        }
        return port;
    }

    /** An id that may yet listen gets one whose UDP port is free as well. */
    private int unowned(PortSpace space, boolean mayListen) {
        BitSet owned = requireNonNull(taken.get(space));
        int start = FIRST_EPHEMERAL + random.nextInt(EPHEMERAL_PORTS);
        for (int from : new int[] {start, FIRST_EPHEMERAL}) {
            for (int port = owned.nextClearBit(from);
                    port < FIRST_EPHEMERAL + EPHEMERAL_PORTS;
                    port = owned.nextClearBit(port + 1)) {
                if (!mayListen || host.isFree(new InetSocketAddress(port))) {
                    return port;
                }
            }
        }
        return 0;
    }

    private static boolean allGoElsewhere(List<CmIdPrivate> owners, InetSocketAddress destination) {
        for (CmIdPrivate owner : owners) {
            if (owner.remote == null || Addresses.same(owner.remote, destination)) {
                return false;
            }
        }
        return true;
    }

    private int shared(PortSpace space, InetSocketAddress destination) {
        int start = random.nextInt(EPHEMERAL_PORTS);
        for (int i = 0; i < EPHEMERAL_PORTS; i++) {
            int port = FIRST_EPHEMERAL + (start + i) % EPHEMERAL_PORTS;
            if (allGoElsewhere(owners(serviceId(space, port)), destination)) {
                return port;
            }
        }
        return 0;
    }
}
