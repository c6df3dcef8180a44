package io.jrxe.tools.common;

import io.jrxe.verbs.Access;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.QpAttributes;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.QueuePair;
import java.security.SecureRandom;

/**
 * Takes queue pairs through their states by hand, for the programs that do without rdma_cm.
 *
 * @param timeout the ACK timeout's code
 */
public record ManualQpSetup(Mtu mtu, int timeout, int retryCount, int trafficClass, int hopLimit) {
    public static final int Q_KEY = 0x11111111;
    public static final int DEFAULT_TIMEOUT = 14;
    public static final int MAX_RETRIES = 7;
    public static final int DEFAULT_HOP_LIMIT = 64;
    /** What precedes the payload in the receive buffer of a datagram. */
    public static final int GRH_BYTES = 40;

    private static final int RNR_TIMER = 12;
    private static final SecureRandom RANDOM = new SecureRandom();

    /** Makes a new queue pair ready to take receives. */
    public static void initialize(QueuePair qp, Access... remoteAccess) {
        QpAttributes attributes = new QpAttributes();
        qp.modify(QpState.INIT, qp.type() == QpType.UD ? attributes.qKey(Q_KEY) : attributes.access(remoteAccess));
    }

    /** What to tell the peer about a queue pair, with a fresh first PSN. */
    public static QpAddress addressOf(QueuePair qp) {
        Device device = qp.protectionDomain().device();
        return new QpAddress(device.address(), qp.number(), RANDOM.nextInt() & QpAddress.MAX_24_BITS);
    }

    /** Reads the value of {@code -m}. */
    public static Mtu mtuOf(int bytes) {
        try {
            return Mtu.ofBytes(bytes);
        } catch (IllegalArgumentException e) {
            throw Failure.misuse("-m: " + e.getMessage());
        }
    }

    /** Refuses an MTU that the device's interface cannot carry. */
    public static Mtu requireCarried(Mtu mtu, Device device) {
        requireFits("-m", mtu.bytes(), device.queryPort().activeMtu());
        return mtu;
    }

    public static void requireFits(String option, int bytes, Mtu mtu) {
        if (bytes > mtu.bytes()) {
            throw new Failure(option + " " + bytes + " is larger than the active MTU, " + mtu.bytes());
        }
    }

    public AddressHandle pathTo(QpAddress remote) {
        return AddressHandle.of(remote.device()).withTrafficClass(trafficClass).withHopLimit(hopLimit);
    }

    /** Brings a queue pair from INIT to RTS. */
    public void connect(QueuePair qp, QpAddress local, QpAddress remote, int responderReads, int requesterReads) {
        if (remote.ip().isAnyLocalAddress() || remote.ip().isMulticastAddress()) {
            throw new Failure("the peer's GID, " + Addresses.gidText(remote.ip())
                    + ", is no host's address; give Linux's program a GID index");
        }
        if (!Addresses.sameFamily(local.ip(), remote.ip())) {
            throw new Failure("the peer uses " + Addresses.text(remote.ip()) + " and we use "
                    + Addresses.text(local.ip()) + "; choose one IP family with --device or the peer's GID index");
        }
        QpAttributes receiving = new QpAttributes();
        QpAttributes sending = new QpAttributes().sendPsn(local.psn());
        if (qp.type() != QpType.UD) {
            receiving
                    .destination(pathTo(remote))
                    .pathMtu(mtu)
                    .destinationQp(remote.qpNumber())
                    .receivePsn(remote.psn());
        }
        if (qp.type() == QpType.RC) {
            receiving.maxResponderReads(responderReads).minRnrTimer(RNR_TIMER);
            sending.maxRequesterReads(requesterReads)
                    .timeout(timeout)
                    .retryCount(retryCount)
                    .rnrRetryCount(MAX_RETRIES);
        }
        qp.modify(QpState.RTR, receiving);
        qp.modify(QpState.RTS, sending);
    }
}
