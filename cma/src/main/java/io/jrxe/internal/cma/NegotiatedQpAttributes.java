package io.jrxe.internal.cma;

import io.jrxe.internal.Internals;
import io.jrxe.internal.mad.CmMessage.PathRecord;
import io.jrxe.internal.mad.CmMessage.QpParameters;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.QpAttributes;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QueuePair;

/**
 * What a REQ and a REP agree on, as the attributes of one side's queue pair.
 *
 * @param receivePsn the PSN in this side's message: a starting PSN is the first that its sender expects to receive
 * @param responderResources how many READs and atomics this side serves at once
 * @param initiatorDepth how many it issues
 * @param selective both ends recover from loss selectively
 */
record NegotiatedQpAttributes(
        AddressHandle destination,
        PathRecord path,
        QpParameters theirs,
        int receivePsn,
        int responderResources,
        int initiatorDepth,
        boolean selective) {
    private static final int MAX_RETRIES = 7;
    private static final Access[] WRITES = {Access.REMOTE_WRITE};
    private static final Access[] EVERYTHING = {
        Access.REMOTE_WRITE, Access.REMOTE_READ, Access.REMOTE_ATOMIC, Access.FLUSH_GLOBAL, Access.FLUSH_PERSISTENT
    };

    NegotiatedQpAttributes limitedTo(int maxResponderResources, int maxInitiatorDepth) {
        return new NegotiatedQpAttributes(
                destination,
                path,
                theirs,
                receivePsn,
                Math.min(responderResources, maxResponderResources),
                Math.min(initiatorDepth, maxInitiatorDepth),
                selective);
    }

    QpAttributes toReceive(IdOptions options) {
        QpAttributes attributes = new QpAttributes()
                .access(responderResources == 0 ? WRITES : EVERYTHING)
                .destination(destination)
                .pathMtu(Mtu.ofCode(path.mtuCode()))
                .destinationQp(theirs.qpNumber())
                .receivePsn(receivePsn)
                .maxResponderReads(responderResources)
                .minRnrTimer(options.minRnrTimer);
        Internals.SELECTIVE.of(attributes).accept(selective);
        return attributes;
    }

    /** Unless one end has chosen its timeout or retry count, a silent peer gets the usual patience. */
    QpAttributes toSend(IdOptions options) {
        QpAttributes attributes = new QpAttributes()
                .sendPsn(theirs.psn())
                .maxRequesterReads(initiatorDepth)
                .timeout(options.ackTimeoutOr(Math.max(1, path.ackTimeout())))
                .retryCount(path.retryCount())
                .rnrRetryCount(theirs.rnrRetryCount());
        if (options.ackTimeout == null
                && path.ackTimeout() == IdOptions.ACK_TIMEOUT
                && path.retryCount() == MAX_RETRIES) {
            Internals.PEER_TIMEOUT.of(attributes).accept(IdOptions.PEER_TIMEOUT);
        }
        return attributes;
    }

    void ready(QueuePair queuePair, IdOptions options) {
        queuePair.modify(QpState.RTR, toReceive(options));
        queuePair.modify(QpState.RTS, toSend(options));
    }
}
