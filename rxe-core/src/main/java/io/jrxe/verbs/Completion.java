package io.jrxe.verbs;

import io.jrxe.internal.queue.Cqe;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.UdpAddress;
import java.net.InetSocketAddress;

/** How a work request ended ({@code ibv_wc}). A holder that each poll fills anew. Not thread safe. */
public final class Completion {
    Cqe entry = new Cqe();

    /** Makes an empty holder. */
    public Completion() {}

    /** Makes holders for {@link CompletionQueue#poll(Completion[])}. */
    public static Completion[] array(int length) {
        if (length < 0) {
            throw new IllegalArgumentException("length " + length + " is negative");
        }
        Completion[] holders = new Completion[length];
        for (int i = 0; i < length; i++) {
            holders[i] = new Completion();
        }
        return holders;
    }

    /** The id that the request was posted with. */
    public long id() {
        return entry.id;
    }

    /** How it ended. */
    public CompletionStatus status() {
        return entry.status;
    }

    /** Whether the status is {@code SUCCESS}. */
    public boolean isSuccess() {
        return entry.status == CompletionStatus.SUCCESS;
    }

    /** What the request was, also if it failed. */
    public WorkOpcode opcode() {
        return entry.opcode;
    }

    /** The bytes moved, or 0 after a failure. For a datagram that includes the 40 bytes of header. */
    public long length() {
        return entry.length;
    }

    /** The local queue pair's number. */
    public int qpNumber() {
        return entry.qpNumber;
    }

    /** Whether the received message had immediate data. */
    public boolean hasImmediate() {
        return entry.hasImmediate;
    }

    /** The immediate data, read as a big-endian number; 0 if there was none. */
    public int immediate() {
        return entry.hasImmediate ? entry.immediateOrKey : 0;
    }

    /** Whether the received message invalidated a key. */
    public boolean hasInvalidatedKey() {
        return entry.hasInvalidatedKey;
    }

    /** That key; 0 if there was none. */
    public int invalidatedKey() {
        return entry.hasInvalidatedKey ? entry.immediateOrKey : 0;
    }

    /** Whether the received message was sent as solicited. */
    public boolean solicited() {
        return entry.solicited;
    }

    /** The number of the queue pair that sent a datagram; otherwise 0. */
    public int sourceQp() {
        return entry.sourceQp;
    }

    /**
     * The way back to the sender of a datagram ({@code ibv_create_ah_from_wc}). The UDP port is 4791, unless the sender
     * is a jrxe device on another.
     *
     * @throws IllegalStateException unless this is a successful UD receive
     */
    public AddressHandle replyAddress() {
        UdpAddress source = entry.source;
        if (source == null) {
            throw new IllegalStateException("only a received datagram has a reply address");
        } else if (entry.flow != null) {
            return new AddressHandle(AddressVector.on(entry.flow));
        }
        boolean ownPort = entry.answerToSourcePort && source.port() != 0;
        return AddressHandle.of(
                new InetSocketAddress(source.address(), ownPort ? source.port() : PacketLayout.ROCE_PORT));
    }

    /** One line on why it failed, with peer, PSN, key and range; for flushed work, the first failure. Else empty. */
    public String cause() {
        return entry.cause;
    }

    /**
     * Returns this if it is a success.
     *
     * @throws RdmaException {@code WORK_FAILED}, with the {@link #cause()}, if it is not
     */
    public Completion check() {
        if (!isSuccess()) {
            throw new RdmaException(RdmaException.Reason.WORK_FAILED, cause());
        }
        return this;
    }

    @Override
    public String toString() {
        return opcode() + " " + id() + ": " + status() + (isSuccess() ? ", " + length() + " bytes" : ", " + cause());
    }
}
