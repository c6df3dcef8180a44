package io.jrxe.verbs;

import java.util.Locale;

/** What a device counts. Where Linux rxe has the same counter, {@link #label()} is rxe's name. */
public enum Counter {
    /** Packets sent. */
    SENT_PKTS,
    /** Packets received, good or bad. */
    RCVD_PKTS,
    /** Requests received again. */
    DUPLICATE_REQUEST,
    /** Gaps in the requests received, each answered with one NAK or a selective ACK. */
    OUT_OF_SEQ_REQUEST,
    /** RNR NAKs received. */
    RCVD_RNR_ERR,
    /** RNR NAKs sent. */
    SEND_RNR_ERR,
    /** Gaps that a peer has reported, by a sequence NAK or a selective ACK. */
    RCVD_SEQ_ERR,
    /** Times that a requester went back to resend. */
    COMPLETER_RETRY_ERR,
    /** Requests that ran out of retries. */
    RETRY_EXCEEDED_ERR,
    /** Requests that ran out of RNR retries. */
    RETRY_RNR_EXCEEDED_ERR,
    /** Packets that the host refused to send: no route, too large. */
    SEND_ERR,
    /** Times that the port went down. */
    LINK_DOWNED,
    /** SENDs completed. */
    RDMA_SENDS,
    /** Receives completed. */
    RDMA_RECVS,
    /** System calls that sent packets; each may carry a batch. */
    SEND_CALLS,
    /** Packets that found the socket's send buffer full. */
    SEND_BUFFER_FULL,
    /** ACK timeouts. */
    ACK_TIMEOUTS,
    /** Probes sent for an overdue ACK. */
    PROBES,
    /** Congestion notifications received. */
    RCVD_CNP,
    /** Dropped: too short, too long, or an unknown opcode or version. */
    DROP_MALFORMED,
    /** Dropped: a wrong ICRC. Many of them suggest NAT. */
    DROP_BAD_ICRC,
    /** Dropped: a P_Key other than the default. */
    DROP_BAD_PKEY,
    /** Dropped: a datagram with the wrong Q_Key. */
    DROP_BAD_QKEY,
    /** Dropped: no such queue pair, or none attached to the group. */
    DROP_UNKNOWN_QP,
    /** Dropped: the opcode is of another service than the queue pair. */
    DROP_WRONG_SERVICE,
    /** Dropped: the queue pair's state does not take it. */
    DROP_WRONG_STATE,
    /** Dropped: not from the address that the queue pair is connected to. */
    DROP_WRONG_SOURCE,
    /** Dropped: a request behind a refusal, or behind a gap and not kept, or a UC packet of an abandoned message. */
    DROP_OUT_OF_SEQUENCE,
    /** Dropped: a response to nothing that is awaited, or a repeated request that is no longer remembered. */
    DROP_STALE,
    /** Dropped: a UC or UD message with no receive posted. */
    DROP_NO_RECEIVE,
    /** Dropped: a UC request with a wrong key, range, right or length. */
    DROP_REFUSED,
    /** RC packets that came early, and were kept for their turn. */
    KEPT_OUT_OF_ORDER,
    /** Lost packets that were resent, or asked for again, without going back. */
    SELECTIVE_RESENDS,
    /** Bytes of the packets sent, without their IP and UDP headers. */
    SENT_BYTES,
    /** Bytes of the packets received, likewise. */
    RCVD_BYTES,
    /** SENDs, and WRITEs with immediate data, that an RC peer has acknowledged. */
    SENT_MESSAGES,
    /** SENDs, and WRITEs with immediate data, received on RC. */
    RCVD_MESSAGES,
    /** Requests and packets of messages that went out again, for any cause. */
    RESENT_PKTS,
    /** Round trips that were timed. */
    RTT_SAMPLES,
    /** Their sum in microseconds. */
    RTT_SUM_US;

    /** The name in lower case, as {@code --stats} and JMX show it. */
    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
