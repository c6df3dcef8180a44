package io.jrxe.verbs;

import io.jrxe.internal.host.NetdevState;
import io.jrxe.internal.spi.PacketIo;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.internal.wire.UdpAddress;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** A device's port at one moment ({@code ibv_port_attr}). A change of the interface shows within a second. Immutable. */
public final class PortInfo {

    private final InetAddress address;
    private final NetdevState state;
    private final Mtu activeMtu;
    private final PacketIo.Features features;

    PortInfo(InetAddress address, NetdevState state, Mtu activeMtu, PacketIo.Features features) {
        this.address = address;
        this.state = state;
        this.activeMtu = activeMtu;
        this.features = features;
    }

    /** Whether the interface is up and has the device's address ({@code IBV_PORT_ACTIVE}). */
    public boolean isActive() {
        return state.isActive();
    }

    /** The largest path MTU that the interface carries. */
    public Mtu activeMtu() {
        return activeMtu;
    }

    /** The interface's own MTU, in bytes. */
    public int linkMtu() {
        return state.mtu();
    }

    /** The interface's name. */
    public String interfaceName() {
        return state.name();
    }

    /** The port's one GID ({@code ibv_query_gid}): its IPv6 address, or {@code ::ffff:a.b.c.d}. */
    public byte[] gid() {
        ByteBuffer gid = ByteBuffer.allocate(2 * Long.BYTES);
        new UdpAddress(address, 0).putAsIpv6(gid);
        return gid.array();
    }

    /** Whether one system call sends a batch of packets. */
    public boolean gso() {
        return features.gso();
    }

    /** Whether one system call receives a batch of packets. */
    public boolean gro() {
        return features.gro();
    }

    /** The socket receive buffer that the host granted, in bytes. */
    public int socketBuffer() {
        return features.socketBuffer();
    }

    /** What is slow or missing, and what to do about it: one line each. */
    public List<String> advice() {
        List<String> advice = new ArrayList<>(features.advice());
        if (!isActive()) {
            advice.add("The port is down: bring " + state.name() + " up, with " + Addresses.showShort(address));
        } else if (state.largestMtu(Mtu.MTU_4096) != Mtu.MTU_4096) {
            advice.add("The MTU of " + state.name() + " is " + state.mtu() + ", so packets are small. If the whole path"
                    + " takes jumbo frames: ip link set " + state.name() + " mtu 9000");
        }
        return List.copyOf(advice);
    }
}
