package io.jrxe.internal.wire;

import io.jrxe.verbs.Mtu;

/** Sizes, offsets and fixed values of a RoCEv2 packet. Offsets count from the BTH; fields are big-endian. */
public final class PacketLayout {
    public static final int ROCE_PORT = 4791;
    public static final int BTH_LENGTH = 12;
    public static final int ICRC_LENGTH = 4;
    /** The queue pair of the connection manager. */
    public static final int GSI_QP = 1;

    public static final int MULTICAST_QP = 0xFFFFFF;
    public static final long MAX_MESSAGE = 1L << 31;

    /** A full 4096-byte payload under the longest headers, rounded up. */
    public static final int MAX_PACKET = 4160;

    /** What rdma_cm leaves of an IP packet for all its headers. */
    public static final int HEADER_ROOM = 96;

    // The FETH word.
    public static final int FLUSH_GLOBAL = 0x01;
    public static final int FLUSH_PERSISTENT = 0x02;
    public static final int FLUSH_WHOLE_REGION = 0x10;

    // The BTH's first eight bytes, read as one long.
    static final int OPCODE_SHIFT = 56;
    static final long SOLICITED = 1L << 55;

    /** Set means "migrated", the state of a queue pair that has no alternate path. A CNP has it clear. */
    static final long MIG_REQ = 1L << 54;

    static final int PAD_SHIFT = 52;
    static final long VERSION = 0xFL << 48;
    static final int PKEY_SHIFT = 32;
    static final int DEFAULT_PKEY = 0xFFFF;

    static final int PSN_WORD = 8;
    static final int ACK_REQUEST = 0x80000000;

    // From the start of a RETH or an AtomicETH.
    static final int RKEY = 8;
    static final int DMA_LENGTH = 12;
    static final int SWAP_OR_ADD = 12;
    static final int COMPARE = 20;

    static final int FETH = BTH_LENGTH;
    static final int ATOMIC_RESULT = BTH_LENGTH + 4;
    static final int QKEY = BTH_LENGTH;
    static final int SOURCE_QP_WORD = BTH_LENGTH + 4;

    /**
     * In the DETH's reserved byte, which Linux and NICs send as zero: the sender listens on the packet's UDP source
     * port, not on 4791. Only a device on another port sets it, and no standard peer could answer that one anyway.
     */
    static final int ANSWER_TO_SOURCE_PORT = 0x4A << 24;

    private PacketLayout() {}

    public static int padding(int payloadLength) {
        return -payloadLength & 3;
    }

    /** The UDP payload length of a packet. */
    public static int packetLength(Opcode opcode, int payloadLength) {
        return opcode.headerLength + payloadLength + padding(payloadLength) + ICRC_LENGTH;
    }

    /** The largest path MTU, up to a cap, whose packets fit an IP MTU under any headers; or else the smallest. */
    public static Mtu largestMtu(int ipMtu, Mtu cap) {
        int room = Math.min(ipMtu - HEADER_ROOM, cap.bytes());
        return Mtu.ofBytes(Integer.highestOneBit(Math.max(Mtu.MTU_256.bytes(), room)));
    }

    /** The number of packets, and so of PSNs, that a message takes. */
    public static int packetCount(long messageLength, int mtu) {
        return messageLength <= mtu ? 1 : (int) ((messageLength + mtu - 1) >> Integer.numberOfTrailingZeros(mtu));
    }
}
