package io.jrxe.tools.differential;

import java.net.InetAddress;

/**
 * One RDMA device that obeys a script: {@code verbs-agent.c} on Linux, or its twin on jrxe.
 *
 * <p>A command is a line: a verb, then {@code name=value} words. An {@code sge} is a list of {@code region:offset:length},
 * with regions numbered from 0. {@code access} and {@code flags} are lists of words. Lists have commas.
 *
 * <pre>
 * begin type srq access         frees everything and makes a QP in INIT; answers its number
 * connect peer qpn mtu psn depth timeout retry rnr hops class
 * answer region                 UD: from now on, sends go to the sender of the last message
 * join group; aim group         UD: joins a multicast group; from now on, sends go to it
 * region size access seed       registers memory, filled from the seed; answers address and key
 * window type id sge access     binds a new window; answers address and key
 * receive id sge
 * post op id sge address key immediate invalidate compare value flags
 *                               with the flag "more", waits for the rest of its list; may answer "refused"
 * poll ms                       answers a completion with libibverbs' numbers, or "none"
 * arm; event ms                 arms the CQ for solicited entries; answers "raised" or "quiet"
 * state; sum sge; peek sge      answer the QP's state, a hash, and bytes in hex
 * </pre>
 */
interface Agent extends AutoCloseable {
    InetAddress address();

    /** Carries out a command, and returns its answer of one line. */
    String run(String command);

    @Override
    void close();
}
