package io.jrxe.internal.transport.qp;

import io.jrxe.internal.wire.AddressVector;
import io.jrxe.verbs.Mtu;
import java.util.Set;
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

    public void copy(QpAttr from, Set<Attribute> attributes) {
        for (Attribute attribute : attributes) {
            switch (attribute) {
                case ACCESS -> access = from.access;
                case Q_KEY -> qKey = from.qKey;
                case DESTINATION -> destination = from.destination;
                case PATH_MTU -> pathMtu = from.pathMtu;
                case DESTINATION_QP -> destinationQp = from.destinationQp;
                case RECEIVE_PSN -> receivePsn = from.receivePsn;
                case SEND_PSN -> sendPsn = from.sendPsn;
                case MAX_RESPONDER_READS -> maxResponderReads = from.maxResponderReads;
                case MAX_REQUESTER_READS -> maxRequesterReads = from.maxRequesterReads;
                case MIN_RNR_TIMER -> minRnrTimer = from.minRnrTimer;
                case TIMEOUT -> timeout = from.timeout;
                case RETRY_COUNT -> retryCount = from.retryCount;
                case RNR_RETRY_COUNT -> rnrRetryCount = from.rnrRetryCount;
                case NOTIFY_DRAINED -> notifyDrained = from.notifyDrained;
            }
        }
    }

    /** Each is named in messages as its setter is. */
    public enum Attribute {
        ACCESS("access"),
        Q_KEY("qKey"),
        DESTINATION("destination"),
        PATH_MTU("pathMtu"),
        DESTINATION_QP("destinationQp"),
        RECEIVE_PSN("receivePsn"),
        SEND_PSN("sendPsn"),
        MAX_RESPONDER_READS("maxResponderReads"),
        MAX_REQUESTER_READS("maxRequesterReads"),
        MIN_RNR_TIMER("minRnrTimer"),
        TIMEOUT("timeout"),
        RETRY_COUNT("retryCount"),
        RNR_RETRY_COUNT("rnrRetryCount"),
        NOTIFY_DRAINED("notifyDrained");

        private final String setter;

        Attribute(String setter) {
            this.setter = setter;
        }

        @Override
        public String toString() {
            return setter;
        }
    }
}
