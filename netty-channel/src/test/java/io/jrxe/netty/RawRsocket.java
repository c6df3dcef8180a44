package io.jrxe.netty;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.cma.PortSpace;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.CompletionQueue;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.ReceiveRequest;
import io.jrxe.verbs.RemoteRegion;
import io.jrxe.verbs.SendRequest;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;

/** A client that posts whatever a test likes to a channel, on the bare verbs. It shares no code with the channel. */
final class RawRsocket {
    static final int CREDIT = 0x8000_0000;
    static final int DISCONNECT = 0xE000_0000;
    static final int SHUTDOWN = 0xE000_0002;
    static final int BUFFER_BYTES = 1 << 16;

    final CmId id;
    final MemoryRegion slots;
    final MemoryRegion buffer;
    /** The private data of the request, for a test to spoil before {@link #connect}. */
    final ByteBuffer request = ByteBuffer.allocate(40);

    final List<Integer> immediates = new ArrayList<>();
    RemoteRegion peerSlots;
    RemoteRegion peerBuffer;

    private final SimulatedChannels sim;
    private final Queue<CmEvent> events = new ArrayDeque<>();
    private final CompletionQueue completions;
    private final QueuePair queuePair;

    RawRsocket(SimulatedChannels sim) {
        this.sim = sim;
        id = sim.clients.createId(PortSpace.TCP, events::add);
        id.resolveAddress(SimulatedChannels.SERVER, Duration.ofSeconds(1));
        next();
        id.resolveRoute();
        next();
        ProtectionDomain domain = id.device().createProtectionDomain();
        slots = domain.register(ByteBuffer.allocate(32), Access.LOCAL_WRITE, Access.REMOTE_WRITE);
        buffer = domain.register(ByteBuffer.allocate(BUFFER_BYTES), Access.LOCAL_WRITE, Access.REMOTE_WRITE);
        completions = id.device().createCompletionQueue(1 << 16);
        queuePair = id.createQueuePair(domain.queuePair(QpType.RC)
                .completionQueue(completions)
                .sendDepth(4096)
                .receiveDepth(4096));
        postReceives(64);
        request.putInt(0x0100_0000 | 64).putInt(0);
        request.putLong(slots.iova()).putInt(slots.key()).putInt(2);
        request.putLong(buffer.iova()).putInt(buffer.key()).putInt(BUFFER_BYTES);
    }

    /** Returns whether the server accepted. */
    boolean connect() {
        id.connect(ConnectParameters.defaults().withPrivateData(request.array()), Duration.ofSeconds(5));
        CmEvent outcome = next();
        if (outcome.type() != CmEvent.Type.ESTABLISHED) {
            return false;
        }
        ByteBuffer reply = ByteBuffer.wrap(outcome.privateData());
        peerSlots = new RemoteRegion(reply.getLong(8), reply.getInt(16), 16L * reply.getInt(20));
        peerBuffer = new RemoteRegion(reply.getLong(24), reply.getInt(32), reply.getInt(36));
        return true;
    }

    void postReceives(int count) {
        for (int i = 0; i < count; i++) {
            queuePair.post(new ReceiveRequest());
        }
    }

    /** Without an immediate if that is null. */
    void write(long address, int key, byte[] payload, Integer immediate) {
        SendRequest write = new SendRequest().write(address, key);
        if (payload.length > 0) {
            write.local(queuePair.protectionDomain().register(ByteBuffer.wrap(payload)));
        }
        queuePair.post(immediate == null ? write : write.immediate(immediate));
    }

    void data(long offset, byte[] payload, Integer immediate) {
        write(peerBuffer.address() + offset, peerBuffer.key(), payload, immediate);
    }

    void control(int immediate) {
        write(0xdead, 0xbeef, new byte[0], immediate);
    }

    void offer(int slot, long address, int key, int length, int creditLimit) {
        ByteBuffer entry = ByteBuffer.allocate(16).order(ByteOrder.LITTLE_ENDIAN);
        entry.putLong(address).putInt(key).putInt(length);
        write(peerSlots.address() + 16L * slot, peerSlots.key(), entry.array(), CREDIT | creditLimit);
    }

    void send() {
        queuePair.post(new SendRequest().send());
    }

    /** The immediates that the channel has sent so far. */
    List<Integer> received() {
        for (Completion completion = new Completion(); completions.poll(completion); ) {
            if (completion.isSuccess() && completion.hasImmediate()) {
                immediates.add(completion.immediate());
            }
        }
        return immediates;
    }

    private CmEvent next() {
        sim.await(() -> !events.isEmpty());
        return events.remove();
    }
}
