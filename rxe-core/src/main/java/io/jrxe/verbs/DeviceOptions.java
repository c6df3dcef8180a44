package io.jrxe.verbs;

import io.jrxe.internal.Checks;
import io.jrxe.internal.wire.PacketLayout;

/** How a device is opened. Immutable. The defaults suit applications; most options are for testing hardware. */
public final class DeviceOptions {
    private final Builder values;

    private DeviceOptions(Builder values) {
        this.values = values;
    }

    /** The defaults. */
    public static DeviceOptions defaults() {
        return builder().build();
    }

    /** A builder that starts from the defaults. */
    public static Builder builder() {
        return new Builder();
    }

    /** A builder that starts from these options. */
    public Builder toBuilder() {
        return values.copy();
    }

    /** See {@link Builder#udpPort}. */
    public int udpPort() {
        return values.udpPort;
    }

    /** See {@link Builder#standardOnly}. */
    public boolean standardOnly() {
        return values.standardOnly;
    }

    /** See {@link Builder#socketBuffer}. */
    public int socketBuffer() {
        return values.socketBuffer;
    }

    /** See {@link Builder#link}. */
    public LinkType link() {
        return values.link;
    }

    /** See {@link Builder#gso}. */
    public boolean gso() {
        return values.gso;
    }

    /** See {@link Builder#gro}. */
    public boolean gro() {
        return values.gro;
    }

    /** See {@link Builder#probes}. */
    public boolean probes() {
        return values.probes;
    }

    /** See {@link Builder#selectiveRecovery}. */
    public boolean selectiveRecovery() {
        return values.selectiveRecovery;
    }

    /** See {@link Builder#splitReads}. */
    public boolean splitReads() {
        return values.splitReads;
    }

    /** See {@link Builder#window}. */
    public int window() {
        return values.window;
    }

    /** See {@link Builder#maxMtu}. */
    public Mtu maxMtu() {
        return values.maxMtu;
    }

    /** See {@link Builder#icrcCheck}. */
    public IcrcCheck icrcCheck() {
        return values.icrcCheck;
    }

    /** The kind of socket under a device. */
    public enum LinkType {
        /** Netty's native Linux socket. Its packets are valid for Linux rxe and for NICs. */
        NATIVE,
        /** A JDK socket. It cannot fix the IPv4 id, so over IPv4 only another jrxe accepts its packets. */
        NIO
    }

    /** How strictly received packets are checked. */
    public enum IcrcCheck {
        /** The IPv4 header must have had "don't fragment" set, or else id 0. */
        STRICT,
        /** Any IPv4 id with "don't fragment" clear passes too, and so do a few single-bit errors. */
        RELAXED,
        /** The ICRC is not looked at. */
        OFF
    }

    /** Builds {@link DeviceOptions}. Not thread safe. */
    public static final class Builder {
        private int udpPort = PacketLayout.ROCE_PORT;
        private boolean standardOnly;
        private int socketBuffer = 4 << 20;
        private LinkType link = "Linux".equals(System.getProperty("os.name")) ? LinkType.NATIVE : LinkType.NIO;
        private boolean gso = true;
        private boolean gro = true;
        private boolean probes = true;
        private boolean selectiveRecovery = true;
        private boolean splitReads = true;
        private int window;
        private Mtu maxMtu = Mtu.MTU_4096;
        private IcrcCheck icrcCheck = IcrcCheck.STRICT;

        private Builder() {}

        /** The UDP port, or 0 for any free one. Linux and NICs send only to the default, 4791. With another, the device uses
         * that port alone: its listeners open none of their own, and its clients must name it. */
        public Builder udpPort(int udpPort) {
            this.udpPort = Checks.range("UDP port", udpPort, 0, 65535);
            return this;
        }

        /**
         * Whether to speak standard RoCE alone, as a NIC does: no UDP port is opened for a listener or a connection, and no
         * packet of jrxe's own making is sent or answered. Off by default.
         */
        public Builder standardOnly(boolean standardOnly) {
            this.standardOnly = standardOnly;
            return this;
        }

        /** The socket receive buffer to ask for, in bytes. The default is 4 MiB; the host may grant less. */
        public Builder socketBuffer(int bytes) {
            socketBuffer = Checks.range("socket buffer", bytes, 16 << 10, 1 << 29);
            return this;
        }

        /** The kind of socket. The default is native on Linux and NIO elsewhere. */
        public Builder link(LinkType link) {
            this.link = link;
            return this;
        }

        /** Whether one system call may send a batch of packets. On by default. */
        public Builder gso(boolean gso) {
            this.gso = gso;
            return this;
        }

        /** Whether one system call may receive a batch of packets. On by default. */
        public Builder gro(boolean gro) {
            this.gro = gro;
            return this;
        }

        /** Whether an overdue ACK is probed for before the ACK timeout. On by default. */
        public Builder probes(boolean probes) {
            this.probes = probes;
            return this;
        }

        /**
         * Whether RC keeps packets that come early, and resends only what another jrxe lacks. On by default. Off gives
         * plain go-back-N, and none but standard packets to any peer.
         */
        public Builder selectiveRecovery(boolean selectiveRecovery) {
            this.selectiveRecovery = selectiveRecovery;
            return this;
        }

        /** Whether a large READ is asked for in pieces that fit the congestion window. On by default. */
        public Builder splitReads(boolean splitReads) {
            this.splitReads = splitReads;
            return this;
        }

        /** Fixes the congestion window towards each peer, in bytes, and turns pacing off. With the default, 0, it adapts to the path. */
        public Builder window(int bytes) {
            window = Checks.range("window", bytes, 0, 1 << 30);
            return this;
        }

        /** Caps the port's active MTU, which otherwise is the largest that the interface carries. */
        public Builder maxMtu(Mtu maxMtu) {
            this.maxMtu = maxMtu;
            return this;
        }

        /** How received packets are checked. Strictly, by default. */
        public Builder icrcCheck(IcrcCheck icrcCheck) {
            this.icrcCheck = icrcCheck;
            return this;
        }

        /** The options as they now stand. */
        public DeviceOptions build() {
            return new DeviceOptions(copy());
        }

        private Builder copy() {
            return new Builder()
                    .udpPort(udpPort)
                    .standardOnly(standardOnly)
                    .socketBuffer(socketBuffer)
                    .link(link)
                    .gso(gso)
                    .gro(gro)
                    .probes(probes)
                    .selectiveRecovery(selectiveRecovery)
                    .splitReads(splitReads)
                    .window(window)
                    .maxMtu(maxMtu)
                    .icrcCheck(icrcCheck);
        }
    }
}
