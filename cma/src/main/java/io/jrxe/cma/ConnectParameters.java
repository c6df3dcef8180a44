package io.jrxe.cma;

import io.jrxe.internal.Checks;
import io.jrxe.internal.mad.Bytes;

/**
 * What one side offers in {@link CmId#connect} or {@link CmId#accept} ({@code rdma_conn_param}). Immutable. A value out
 * of range throws {@link IllegalArgumentException}.
 */
public final class ConnectParameters {
    private static final ConnectParameters DEFAULTS = new ConnectParameters(Bytes.EMPTY, 16, 16, 7, 7, 0);

    private final Bytes privateData;
    private final int responderResources;
    private final int initiatorDepth;
    private final int retryCount;
    private final int rnrRetryCount;
    private final int qpNumber;

    private ConnectParameters(
            Bytes privateData, int responderResources, int initiatorDepth, int retries, int rnrRetries, int qpNumber) {
        this.privateData = privateData;
        this.responderResources = Checks.range("responder resources", responderResources, 0, 255);
        this.initiatorDepth = Checks.range("initiator depth", initiatorDepth, 0, 255);
        this.retryCount = Checks.range("retry count", retries, 0, 7);
        this.rnrRetryCount = Checks.range("RNR retry count", rnrRetries, 0, 7);
        this.qpNumber = Checks.bits24("QP number", qpNumber);
    }

    /** No private data, both depths 16, both retry counts 7, and the id's own queue pair. */
    public static ConnectParameters defaults() {
        return DEFAULTS;
    }

    /**
     * Sets bytes for the peer's event. A connect carries 56 and an accept 196; in the UDP port space, 180 and 136. No
     * length travels, so the peer gets them padded with zeros.
     */
    public ConnectParameters withPrivateData(byte... bytes) {
        return new ConnectParameters(
                Bytes.of(bytes), responderResources, initiatorDepth, retryCount, rnrRetryCount, qpNumber);
    }

    /**
     * Sets how many READs and atomics this side serves at once, 0 to 255. It is lowered to the device's limit and, in an
     * accept, to what the peer asked for.
     */
    public ConnectParameters withResponderResources(int count) {
        return new ConnectParameters(privateData, count, initiatorDepth, retryCount, rnrRetryCount, qpNumber);
    }

    /**
     * Sets how many READs and atomics this side issues at once, 0 to 255. It is lowered to the device's limit and to
     * what the peer serves.
     */
    public ConnectParameters withInitiatorDepth(int count) {
        return new ConnectParameters(privateData, responderResources, count, retryCount, rnrRetryCount, qpNumber);
    }

    /** Sets how often both sides resend after an ACK timeout, 0 to 7. An accept ignores it. */
    public ConnectParameters withRetryCount(int count) {
        return new ConnectParameters(privateData, responderResources, initiatorDepth, count, rnrRetryCount, qpNumber);
    }

    /** Sets how often the <em>peer</em> resends when this side has no receive posted, 0 to 7. Seven means for ever. */
    public ConnectParameters withRnrRetryCount(int count) {
        return new ConnectParameters(privateData, responderResources, initiatorDepth, retryCount, count, qpNumber);
    }

    /** Names a queue pair that the caller drives, for an id that has none of its own. */
    public ConnectParameters withQpNumber(int number) {
        return new ConnectParameters(
                privateData, responderResources, initiatorDepth, retryCount, rnrRetryCount, number);
    }

    /** A copy of the private data. */
    public byte[] privateData() {
        return privateData.toArray();
    }

    /** See {@link #withResponderResources}. */
    public int responderResources() {
        return responderResources;
    }

    /** See {@link #withInitiatorDepth}. */
    public int initiatorDepth() {
        return initiatorDepth;
    }

    /** See {@link #withRetryCount}. */
    public int retryCount() {
        return retryCount;
    }

    /** See {@link #withRnrRetryCount}. */
    public int rnrRetryCount() {
        return rnrRetryCount;
    }

    /** See {@link #withQpNumber}; 0 if none was named. */
    public int qpNumber() {
        return qpNumber;
    }
}
