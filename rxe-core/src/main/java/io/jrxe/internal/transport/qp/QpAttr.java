package io.jrxe.internal.transport.qp;

import io.jrxe.internal.wire.AddressVector;
import io.jrxe.verbs.Mtu;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What state transitions set on a queue pair. */
public final class QpAttr {
    public int access;
    public int qKey;
    public @Nullable AddressVector destination;
    public Mtu pathMtu = Mtu.MTU_256;
    public int destinationQp;
    public int receivePsn;
    public int sendPsn;
    public int maxResponderReads;
    public int maxRequesterReads;
    public int minRnrTimer;
    public int timeout;
    public int retryCount;
    public int rnrRetryCount;
    public boolean notifyDrained;
    // Only the connection manager sets these two.
    /** Both ends have agreed on selective recovery. It goes with the destination. */
    public boolean selective;
    /** How long the peer may be silent, in place of the retry count, or 0. It goes with the timeout. */
    public long peerTimeoutNs;

    public void copy(QpAttr from, Set<Attribute> attributes) {
        for (Attribute attribute : attributes) {
            switch (attribute) {
                case ACCESS -> access = from.access;
                case Q_KEY -> qKey = from.qKey;
                case DESTINATION -> {
                    destination = from.destination;
                    selective = from.selective;
                }
                case PATH_MTU -> pathMtu = from.pathMtu;
                case DESTINATION_QP -> destinationQp = from.destinationQp;
                case RECEIVE_PSN -> receivePsn = from.receivePsn;
                case SEND_PSN -> sendPsn = from.sendPsn;
                case MAX_RESPONDER_READS -> maxResponderReads = from.maxResponderReads;
                case MAX_REQUESTER_READS -> maxRequesterReads = from.maxRequesterReads;
                case MIN_RNR_TIMER -> minRnrTimer = from.minRnrTimer;
                case TIMEOUT -> {
                    timeout = from.timeout;
                    peerTimeoutNs = from.peerTimeoutNs;
                }
                case RETRY_COUNT -> retryCount = from.retryCount;
                case RNR_RETRY_COUNT -> rnrRetryCount = from.rnrRetryCount;
                case NOTIFY_DRAINED -> notifyDrained = from.notifyDrained;
            }
        }
    }

    /** Each is named in messages as its setter is. */
    public enum Attribute {
        ACCESS,
        Q_KEY,
        DESTINATION,
        PATH_MTU,
        DESTINATION_QP,
        RECEIVE_PSN,
        SEND_PSN,
        MAX_RESPONDER_READS,
        MAX_REQUESTER_READS,
        MIN_RNR_TIMER,
        TIMEOUT,
        RETRY_COUNT,
        RNR_RETRY_COUNT,
        NOTIFY_DRAINED;

        @Override
        public String toString() {
            return Pattern.compile("_(.)")
                    .matcher(name().toLowerCase(Locale.ROOT))
                    .replaceAll(found -> found.group(1).toUpperCase(Locale.ROOT));
        }
    }
}
