package io.jrxe.verbs;

/** The service of a queue pair ({@code ibv_qp_type}). */
public enum QpType {
    /** Reliable connection: every operation, once and in order. */
    RC,
    /** Unreliable connection: SEND and WRITE, with no acknowledgement; a damaged message is dropped. */
    UC,
    /** Unreliable datagram: SENDs of one packet, to any peer or to a multicast group. */
    UD
}
