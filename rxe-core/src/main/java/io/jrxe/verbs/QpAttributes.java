package io.jrxe.verbs;

import io.jrxe.internal.Checks;
import io.jrxe.internal.Internals;
import io.jrxe.internal.memory.AccessFlags;
import io.jrxe.internal.transport.Limits;
import io.jrxe.internal.transport.qp.QpAttr;
import io.jrxe.internal.transport.qp.QpAttr.Attribute;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The attributes of one state transition ({@code ibv_qp_attr} and its mask), or the answer to a query. A device has one
 * port and one partition, so neither is named. Not thread safe.
 *
 * <p>Each setter says when its attribute is required. Beyond that, {@code access} and {@code qKey} may change on the way
 * to INIT, RTR or RTS, and {@code minRnrTimer} on the way to RTS. From SQD to SQD all may change but the MTU, the peer's
 * QP number and the PSNs.
 */
public final class QpAttributes {
    static {
        Internals.SELECTIVE.define(attributes -> agreed -> attributes.values.selective = agreed);
        Internals.PEER_TIMEOUT.define(attributes -> timeout -> attributes.values.peerTimeoutNs = timeout.toNanos());
    }

    final QpAttr values = new QpAttr();
    final Set<Attribute> given = EnumSet.noneOf(Attribute.class);

    /** Makes an empty set of attributes. */
    public QpAttributes() {}

    /** The remote operations to allow, which may be none. RC and UC; required for INIT. */
    public QpAttributes access(Access... access) {
        values.access = AccessFlags.of(List.of(access));
        return with(Attribute.ACCESS);
    }

    /** What {@link #access(Access...)} set. */
    public Set<Access> grantedAccess() {
        return AccessFlags.toSet(values.access);
    }

    /** The Q_Key that datagrams must bear. UD; required for INIT. */
    public QpAttributes qKey(int qKey) {
        values.qKey = qKey;
        return with(Attribute.Q_KEY);
    }

    /** What {@link #qKey(int)} set. */
    public int qKey() {
        return values.qKey;
    }

    /** The peer device ({@code ah_attr}). RC and UC; required for RTR. */
    public QpAttributes destination(AddressHandle destination) {
        values.destination = destination.path;
        values.selective = false;
        return with(Attribute.DESTINATION);
    }

    /** What {@link #destination(AddressHandle)} set, or null. */
    public @Nullable AddressHandle destination() {
        return values.destination == null ? null : new AddressHandle(values.destination);
    }

    /** The packet payload size, the same at both ends. RC and UC; required for RTR. */
    public QpAttributes pathMtu(Mtu pathMtu) {
        values.pathMtu = pathMtu;
        return with(Attribute.PATH_MTU);
    }

    /** What {@link #pathMtu(Mtu)} set. */
    public Mtu pathMtu() {
        return values.pathMtu;
    }

    /** The peer's QP number. RC and UC; required for RTR. */
    public QpAttributes destinationQp(int destinationQp) {
        values.destinationQp = Checks.bits24("destinationQp", destinationQp);
        return with(Attribute.DESTINATION_QP);
    }

    /** What {@link #destinationQp(int)} set. */
    public int destinationQp() {
        return values.destinationQp;
    }

    /** The first PSN that the peer will send ({@code rq_psn}). RC and UC; required for RTR. */
    public QpAttributes receivePsn(int receivePsn) {
        values.receivePsn = Checks.bits24("receivePsn", receivePsn);
        return with(Attribute.RECEIVE_PSN);
    }

    /** What {@link #receivePsn(int)} set. */
    public int receivePsn() {
        return values.receivePsn;
    }

    /** How many READs and atomics the peer may have unanswered ({@code max_dest_rd_atomic}). RC; required for RTR. */
    public QpAttributes maxResponderReads(int maxResponderReads) {
        values.maxResponderReads = Limits.check("maxResponderReads", maxResponderReads, 0, Limits.READS);
        return with(Attribute.MAX_RESPONDER_READS);
    }

    /** What {@link #maxResponderReads(int)} set. */
    public int maxResponderReads() {
        return values.maxResponderReads;
    }

    /**
     * The code of the wait that a peer is asked for when no receive is posted: 1 is 0.01 ms, 12 is 0.64 ms, 31 is 492 ms,
     * and 0 is 655 ms. RC; required for RTR.
     */
    public QpAttributes minRnrTimer(int minRnrTimer) {
        values.minRnrTimer = Checks.range("minRnrTimer", minRnrTimer, 0, 31);
        return with(Attribute.MIN_RNR_TIMER);
    }

    /** What {@link #minRnrTimer(int)} set. */
    public int minRnrTimer() {
        return values.minRnrTimer;
    }

    /** The first PSN to send ({@code sq_psn}). Required for RTS. */
    public QpAttributes sendPsn(int sendPsn) {
        values.sendPsn = Checks.bits24("sendPsn", sendPsn);
        return with(Attribute.SEND_PSN);
    }

    /** What {@link #sendPsn(int)} set. */
    public int sendPsn() {
        return values.sendPsn;
    }

    /** The ACK timeout, 4.096 microseconds times 2 to this power: 14 is 67 ms. 0 means none. RC; required for RTS. */
    public QpAttributes timeout(int timeout) {
        values.timeout = Checks.range("timeout", timeout, 0, 31);
        values.peerTimeoutNs = 0;
        return with(Attribute.TIMEOUT);
    }

    /** What {@link #timeout(int)} set. */
    public int timeout() {
        return values.timeout;
    }

    /** How often to resend with no progress, 0 to 7. RC; required for RTS. */
    public QpAttributes retryCount(int retryCount) {
        values.retryCount = Checks.range("retryCount", retryCount, 0, 7);
        values.peerTimeoutNs = 0;
        return with(Attribute.RETRY_COUNT);
    }

    /** What {@link #retryCount(int)} set. */
    public int retryCount() {
        return values.retryCount;
    }

    /** How often to resend to a peer with no receive, 0 to 6, or 7 for ever. RC; required for RTS. */
    public QpAttributes rnrRetryCount(int rnrRetryCount) {
        values.rnrRetryCount = Checks.range("rnrRetryCount", rnrRetryCount, 0, 7);
        return with(Attribute.RNR_RETRY_COUNT);
    }

    /** What {@link #rnrRetryCount(int)} set. */
    public int rnrRetryCount() {
        return values.rnrRetryCount;
    }

    /**
     * How many READs and atomics may be unanswered ({@code max_rd_atomic}): at most the peer's
     * {@code maxResponderReads}. RC; required for RTS.
     */
    public QpAttributes maxRequesterReads(int maxRequesterReads) {
        values.maxRequesterReads = Limits.check("maxRequesterReads", maxRequesterReads, 0, Limits.READS);
        return with(Attribute.MAX_REQUESTER_READS);
    }

    /** What {@link #maxRequesterReads(int)} set. */
    public int maxRequesterReads() {
        return values.maxRequesterReads;
    }

    /** Whether to raise {@code SQ_DRAINED}. Optional from RTS to SQD. */
    public QpAttributes notifyDrained(boolean notifyDrained) {
        values.notifyDrained = notifyDrained;
        return with(Attribute.NOTIFY_DRAINED);
    }

    /** What {@link #notifyDrained(boolean)} set. */
    public boolean notifyDrained() {
        return values.notifyDrained;
    }

    private QpAttributes with(Attribute attribute) {
        given.add(attribute);
        return this;
    }
}
