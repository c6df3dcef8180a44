package io.jrxe.internal.device;

import io.jrxe.internal.lane.Deferred;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.spi.UdpSocket;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.Flow;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.internal.wire.WirePacket;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Takes what the first lane sends on another lane's flow, which is mostly the connection manager's messages, to that lane. */
final class ProxySocket extends Deferred implements UdpSocket {
    private record Batch(WirePacket packets, int segmentSize) {}

    final Lane lane;
    private final Lane first;
    private final Flow flow;
    private final Queue<Batch> waiting = new ConcurrentLinkedQueue<>();

    ProxySocket(Lane first, Lane lane, Flow flow) {
        this.first = first;
        this.lane = lane;
        this.flow = flow;
    }

    @Override
    public UdpAddress address() {
        return flow.local;
    }

    @Override
    public boolean send(int offset, int length, int segmentSize, AddressVector path) {
        byte[] bytes = new byte[length];
        first.link.sendBuffer().get(offset, bytes);
        waiting.add(new Batch(new WirePacket(flow.local, path, bytes), segmentSize));
        first.defer(this);
        return true;
    }

    @Override
    public void close() {}

    /** Sends what waits, after that lane's own packets. */
    @Override
    protected void run() {
        lane.run(() -> {
            lane.flush();
            for (Batch batch = waiting.poll(); batch != null && !lane.isClosed(); batch = waiting.poll()) {
                lane.engine.io.txBatch.sendForFirstLane(batch.packets.bytes(), batch.segmentSize, batch.packets.path());
            }
        });
    }
}
