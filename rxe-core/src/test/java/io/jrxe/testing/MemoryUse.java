package io.jrxe.testing;

import io.jrxe.verbs.FlushType;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.ReceiveRequest;
import io.jrxe.verbs.SendRequest;

/** Every way in which a request uses memory, at its own end and at the peer's. */
public enum MemoryUse {
    SEND,
    INLINE_SEND,
    WRITE,
    WRITE_IMMEDIATE,
    READ,
    FETCH_AND_ADD,
    COMPARE_AND_SWAP,
    ATOMIC_WRITE,
    GLOBAL_FLUSH,
    PERSISTENT_FLUSH;

    public boolean usesLocalMemory() {
        return compareTo(ATOMIC_WRITE) < 0;
    }

    public boolean copiesToPeer() {
        return compareTo(READ) < 0;
    }

    /** A request on the whole of two regions of equal length. The receive that it needs is posted. */
    public SendRequest prepare(MemoryRegion local, Side peer, MemoryRegion remote) {
        if (copiesToPeer() && this != WRITE) {
            peer.qp.post(new ReceiveRequest().local(remote));
        }
        SendRequest request = new SendRequest().local(local);
        return switch (this) {
            case SEND -> request.to(peer.address(), peer.qp.number(), Side.Q_KEY);
            case INLINE_SEND -> request.inline(true);
            case WRITE -> request.write(remote.remote());
            case WRITE_IMMEDIATE -> request.write(remote.remote()).immediate(1);
            case READ -> request.read(remote.remote());
            case FETCH_AND_ADD -> request.fetchAndAdd(remote.iova(), remote.key(), 0);
            case COMPARE_AND_SWAP -> request.compareAndSwap(remote.iova(), remote.key(), 0, 0);
            case ATOMIC_WRITE -> request.atomicWrite(remote.iova(), remote.key(), 0);
            case GLOBAL_FLUSH -> request.flush(remote.remote(), FlushType.GLOBAL);
            case PERSISTENT_FLUSH -> request.flush(remote.remote(), FlushType.PERSISTENT);
        };
    }
}
