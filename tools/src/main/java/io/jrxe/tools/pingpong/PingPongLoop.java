package io.jrxe.tools.pingpong;

import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.ManualQpSetup;
import io.jrxe.tools.common.Peer;
import io.jrxe.tools.common.Poller;
import io.jrxe.tools.common.QpAddress;
import io.jrxe.tools.common.StallWatchdog;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.ReceiveRequest;
import io.jrxe.verbs.SendRequest;
import io.jrxe.verbs.SharedReceiveQueue;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The queue pairs of a ping-pong program and their traffic. One buffer both sends and receives. */
final class PingPongLoop {
    private static final int PAGE = 4096;
    private static final byte FILLER = 0x7b;
    private static final long RECEIVE = -1;

    private final List<Court> courts = new ArrayList<>();
    private final int[] sortedQpNumbers;
    private final Poller poller;
    private final @Nullable SharedReceiveQueue sharedQueue;
    private final ReceiveRequest receive;
    private final ByteBuffer payload;
    private int unsent;

    /** One queue pair. It sends when it is its turn and its last SEND has completed. */
    private static final class Court {
        final QueuePair qp;
        final QpAddress address;
        final SendRequest send = new SendRequest().send();
        int turns;
        boolean sending;

        Court(QueuePair qp) {
            this.qp = qp;
            address = ManualQpSetup.addressOf(qp);
        }
    }

    PingPongLoop(Device device, Peer peer, QpType type, int sharers, int size, int receiveDepth, boolean events) {
        int count = Math.max(1, sharers);
        int header = type == QpType.UD ? ManualQpSetup.GRH_BYTES : 0;
        ProtectionDomain domain = device.createProtectionDomain();
        MemoryRegion region = domain.allocate(Math.max(1, header + size), Access.LOCAL_WRITE);
        payload = region.buffer().slice(header, size);
        for (int i = 0; i < size; i++) {
            payload.put(i, FILLER);
        }
        poller = new Poller(device, receiveDepth + count, events, new StallWatchdog(device, peer));
        sharedQueue = sharers == 0 ? null : domain.createSharedReceiveQueue(receiveDepth, 1);
        for (int i = 0; i < count; i++) {
            QueuePair.Builder builder =
                    domain.queuePair(type).completionQueue(poller.queue()).sendDepth(1);
            QueuePair qp = (sharedQueue == null
                            ? builder.receiveDepth(receiveDepth)
                            : builder.sharedReceiveQueue(sharedQueue))
                    .create();
            ManualQpSetup.initialize(qp);
            Court court = new Court(qp);
            court.send.local(region, header, size);
            courts.add(court);
        }
        courts.sort((one, other) -> Integer.compare(one.qp.number(), other.qp.number()));
        sortedQpNumbers = courts.stream().mapToInt(court -> court.qp.number()).toArray();
        receive = new ReceiveRequest().id(RECEIVE).local(region, 0, header + size);
        for (int i = 0; i < receiveDepth; i++) {
            postReceive();
        }
    }

    List<QpAddress> addresses() {
        return courts.stream().map(court -> court.address).toList();
    }

    void connect(ManualQpSetup qpSetup, List<QpAddress> remotes) {
        for (int i = 0; i < courts.size(); i++) {
            Court court = courts.get(i);
            QpAddress remote = remotes.get(i);
            qpSetup.connect(court.qp, court.address, remote, 1, 1);
            if (court.qp.type() == QpType.UD) {
                court.send.to(qpSetup.pathTo(remote), remote.qpNumber(), ManualQpSetup.Q_KEY);
            }
        }
    }

    /** Sends and receives so many messages, counted over all queue pairs. */
    void play(int messages, boolean opens) throws InterruptedException {
        unsent = messages;
        for (Court court : courts) {
            court.turns = opens ? 1 : 0;
            sendIfDue(court);
        }
        int sent = 0;
        int received = 0;
        while (sent < messages || received < messages) {
            for (int i = 0, count = poller.poll(); i < count; i++) {
                Completion completion = poller.get(i);
                Court court = courts.get(Arrays.binarySearch(sortedQpNumbers, completion.qpNumber()));
                if (completion.id() == RECEIVE) {
                    received++;
                    court.turns++;
                    postReceive();
                } else {
                    sent++;
                    court.sending = false;
                }
                sendIfDue(court);
            }
        }
    }

    void linger() throws InterruptedException {
        poller.linger();
    }

    void markPages() {
        for (long i = 0; i < payload.limit(); i += PAGE) {
            payload.put((int) i, (byte) 0);
        }
    }

    void checkPages() {
        for (long i = 0; i < payload.limit(); i += PAGE) {
            if (payload.get((int) i) != 0) {
                throw new Failure("invalid data in page " + i / PAGE + "; does the client have -c too?");
            }
        }
    }

    private void sendIfDue(Court court) {
        if (unsent > 0 && court.turns > 0 && !court.sending) {
            unsent--;
            court.turns--;
            court.sending = true;
            court.qp.post(court.send);
        }
    }

    private void postReceive() {
        if (sharedQueue == null) {
            courts.get(0).qp.post(receive);
        } else {
            sharedQueue.post(receive);
        }
    }
}
