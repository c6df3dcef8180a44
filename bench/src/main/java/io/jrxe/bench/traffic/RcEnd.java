package io.jrxe.bench.traffic;

import io.jrxe.verbs.Access;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.CompletionQueue;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.QpAttributes;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.ReceiveRequest;
import io.jrxe.verbs.RemoteRegion;
import io.jrxe.verbs.Rxe;
import io.jrxe.verbs.SendRequest;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;

/** One end of a reliable connection: a queue pair with a completion queue and a region of its own. */
public final class RcEnd {
    public static final int DEPTH = 128;
    public static final int RETRIES = 7;

    private static final int TIMEOUT_CODE = 14;

    /** What {@link #TIMEOUT_CODE} stands for. */
    public static final Duration ACK_TIMEOUT = Duration.ofNanos(4096L << TIMEOUT_CODE);

    private static final int READS = 16;
    private static final int RNR_TIMER_CODE = 12;
    private static final Access[] REMOTE = {Access.REMOTE_WRITE, Access.REMOTE_READ, Access.REMOTE_ATOMIC};

    private final CompletionQueue cq;
    private final QueuePair qp;
    private final MemoryRegion region;
    private final ReceiveRequest receive = new ReceiveRequest();
    private RemoteRegion remote = new RemoteRegion(0, 0, 0);

    public RcEnd(Device device, long bytes) {
        cq = device.createCompletionQueue(2 * DEPTH);
        ProtectionDomain pd = device.createProtectionDomain();
        qp = pd.queuePair(QpType.RC)
                .completionQueue(cq)
                .sendDepth(DEPTH)
                .receiveDepth(DEPTH)
                .create();
        region = pd.allocate(bytes, Access.LOCAL_WRITE, Access.REMOTE_WRITE, Access.REMOTE_READ, Access.REMOTE_ATOMIC);
        receive.local(region);
    }

    /** Parses a numeric address. */
    public static InetAddress ip(String literal) {
        return Objects.requireNonNull(NetUtil.createInetAddressFromIpAddressString(literal), literal);
    }

    /** An end on a new device. */
    public static RcEnd open(Rxe rxe, String address, long bytes) {
        return new RcEnd(rxe.openDevice(ip(address)), bytes);
    }

    /** Connects two ends of this process. */
    public static void join(RcEnd one, RcEnd other) {
        one.connect(other.card());
        other.connect(one.card());
    }

    /** Takes a new queue pair to RTS, with perftest's settings and the largest MTU of its device. */
    public static void wire(QueuePair qp, InetSocketAddress peer, int peerQp) {
        Mtu mtu = qp.protectionDomain().device().queryPort().activeMtu();
        qp.modify(QpState.INIT, new QpAttributes().access(REMOTE));
        qp.modify(
                QpState.RTR,
                new QpAttributes()
                        .destination(AddressHandle.of(peer))
                        .destinationQp(peerQp)
                        .pathMtu(mtu)
                        .receivePsn(0)
                        .maxResponderReads(READS)
                        .minRnrTimer(RNR_TIMER_CODE));
        qp.modify(
                QpState.RTS,
                new QpAttributes()
                        .sendPsn(0)
                        .maxRequesterReads(READS)
                        .timeout(TIMEOUT_CODE)
                        .retryCount(RETRIES)
                        .rnrRetryCount(RETRIES));
    }

    /** What the other end needs to know, as one word. */
    public String card() {
        InetSocketAddress address = device().address();
        return "%s/%d/%d/%d/%d/%d"
                .formatted(
                        address.getAddress().getHostAddress(),
                        address.getPort(),
                        qp.number(),
                        region.iova(),
                        region.key(),
                        region.length());
    }

    public void connect(String card) {
        String[] fields = card.split("/", -1);
        wire(qp, new InetSocketAddress(ip(fields[0]), Integer.parseInt(fields[1])), Integer.parseInt(fields[2]));
        remote = new RemoteRegion(Long.parseLong(fields[3]), Integer.parseInt(fields[4]), Long.parseLong(fields[5]));
    }

    /** Points a request at the same range of both ends' regions. */
    public SendRequest aim(SendRequest request, Verb verb, long offset, int length) {
        long address = remote.address() + offset;
        request.local(region, offset, length);
        return switch (verb) {
            case WRITE -> request.write(address, remote.key());
            case READ -> request.read(address, remote.key());
            case SEND -> request.send();
            case FETCH_ADD -> request.fetchAndAdd(address, remote.key(), 1);
        };
    }

    public void postReceives(int count) {
        for (int i = 0; i < count; i++) {
            qp.post(receive);
        }
    }

    /** Describes a small queue pair in this end's domain and on its completion queue. */
    public QueuePair.Builder sibling() {
        return qp.protectionDomain()
                .queuePair(QpType.RC)
                .completionQueue(cq)
                .sendDepth(4)
                .receiveDepth(4);
    }

    public Device device() {
        return cq.device();
    }

    public CompletionQueue cq() {
        return cq;
    }

    public QueuePair qp() {
        return qp;
    }

    public MemoryRegion region() {
        return region;
    }
}
