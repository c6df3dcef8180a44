package io.jrxe.uverbs.verbs;

import io.jrxe.internal.Internals;
import io.jrxe.internal.device.InnerQp;
import io.jrxe.internal.queue.SendWr;
import io.jrxe.uverbs.abi.AccessBits;
import io.jrxe.uverbs.abi.Layout;
import io.jrxe.uverbs.abi.Struct;
import io.jrxe.uverbs.ring.SharedRing;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.FlushType;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.MemoryWindow;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.RemoteRegion;
import io.jrxe.verbs.SendRequest;
import io.jrxe.verbs.WorkOpcode;
import java.nio.ByteBuffer;
import java.util.stream.Stream;

/** Turns an {@code rxe_send_wqe} into a checked request. The program may be changing it, so each field is read once. */
final class SendWqeReader {
    private static final Layout WQE = Layout.SEND_WQE;
    private static final int ID = WQE.offset("wr.wr_id"),
            OPCODE = WQE.offset("wr.opcode"),
            FLAGS = WQE.offset("wr.send_flags");
    private static final int EXTRA = WQE.offset("wr.ex"),
            LENGTH = WQE.offset("dma.length"),
            SGES = WQE.offset("dma.num_sge");
    private static final int ADDRESS = WQE.offset("wr.wr.rdma.remote_addr"), KEY = WQE.offset("wr.wr.rdma.rkey");
    private static final int COMPARE = WQE.offset("wr.wr.atomic.compare_add"),
            SWAP = WQE.offset("wr.wr.atomic.swap"),
            ATOMIC_KEY = WQE.offset("wr.wr.atomic.rkey");
    private static final int REMOTE_QP = WQE.offset("wr.wr.ud.remote_qpn"),
            Q_KEY = WQE.offset("wr.wr.ud.remote_qkey"),
            AH = WQE.offset("wr.wr.ud.ah_num");

    // ibv_wr_opcode and ibv_send_flags
    private static final int WRITE = 0,
            WRITE_WITH_IMM = 1,
            SEND = 2,
            SEND_WITH_IMM = 3,
            READ = 4,
            CMP_AND_SWP = 5,
            FETCH_AND_ADD = 6;
    private static final int LOCAL_INV = 7, BIND_MW = 8, SEND_WITH_INV = 9, FLUSH = 14, ATOMIC_WRITE = 15;
    private static final int FENCE = 1, SIGNALED = 1 << 1, SOLICITED = 1 << 2, INLINE = 1 << 3;
    private static final int FLUSH_GLOBAL = 1, FLUSH_PERSISTENT = 2, FLUSH_MR = 1;

    private final UserPd pd;
    private final QpShape shape;
    private final int mtu;
    private final ByteBuffer bytes;
    private final ByteBuffer inline;
    private final SendRequest request = new SendRequest();
    private final SendWr checked = Internals.SEND.of(request);

    SendWqeReader(UserPd pd, QpShape shape, SharedRing ring) {
        this.pd = pd;
        this.shape = shape;
        mtu = pd.context.shared.device.queryPort().activeMtu().bytes();
        bytes = ring.bytes;
        inline = bytes.duplicate();
    }

    /** For the request that {@link #read} has refused: one that is safe to post, and is named like it. */
    SendWr standIn() {
        WorkOpcode opcode = checked.isLocal() ? WorkOpcode.SEND : checked.opcode;
        long id = checked.id;
        request.clear().id(id);
        checked.opcode = opcode;
        return checked;
    }

    boolean isSignalled(int at) {
        return shape.signalsAll() || (bytes.getInt(at + FLAGS) & SIGNALED) != 0;
    }

    /** The result is valid until the next call. It is signalled, since its slot is to be freed at its end. */
    SendWr read(int at, InnerQp queuePair) throws BadRequest {
        int flags = bytes.getInt(at + FLAGS);
        request.clear().id(bytes.getLong(at + ID)).fenced((flags & FENCE) != 0).solicited((flags & SOLICITED) != 0);
        try {
            readOperation(at);
            if (checked.isMessage() || checked.isAtomic() || checked.opcode == WorkOpcode.READ) {
                readLocal(at, (flags & INLINE) != 0);
            }
            if (shape.type() == QpType.UD) {
                readDestination(at);
            }
            queuePair.check(checked);
            return checked;
        } catch (IllegalArgumentException e) {
            throw BadRequest.malformed(String.valueOf(e.getMessage()));
        }
    }

    private void readOperation(int at) throws BadRequest {
        long address = bytes.getLong(at + ADDRESS);
        int key = bytes.getInt(at + KEY);
        int extra = bytes.getInt(at + EXTRA);
        int opcode = bytes.getInt(at + OPCODE);
        switch (opcode) {
            case SEND -> request.send();
            case SEND_WITH_IMM -> request.send().immediate(SendRing.bigEndian(extra));
            case SEND_WITH_INV -> request.send().invalidateRemote(extra);
            case WRITE -> request.write(address, key);
            case WRITE_WITH_IMM -> request.write(address, key).immediate(SendRing.bigEndian(extra));
            case READ -> request.read(address, key);
            case CMP_AND_SWP ->
                request.compareAndSwap(
                        aligned(address),
                        bytes.getInt(at + ATOMIC_KEY),
                        bytes.getLong(at + COMPARE),
                        bytes.getLong(at + SWAP));
            case FETCH_AND_ADD ->
                request.fetchAndAdd(aligned(address), bytes.getInt(at + ATOMIC_KEY), bytes.getLong(at + COMPARE));
            case ATOMIC_WRITE -> request.atomicWrite(aligned(address), key, bytes.getLong(at + WQE.size));
            case LOCAL_INV -> request.invalidate(extra);
            case BIND_MW -> readBind(new Struct(WQE, bytes, at));
            case FLUSH -> readFlush(new Struct(WQE, bytes, at), address);
            default -> throw BadRequest.malformed("there is no opcode " + opcode);
        }
    }

    /** Linux sends such a request, and gets this answer. */
    private static long aligned(long address) throws BadRequest {
        if (address % Long.BYTES != 0) {
            throw new BadRequest(CompletionStatus.REMOTE_INVALID_REQUEST, "its remote address is not a multiple of 8");
        }
        return address;
    }

    private void readBind(Struct wqe) throws BadRequest {
        MemoryWindow window = pd.windowsByIndex.get(UserMw.indexOf(wqe.getInt("wr.wr.mw.mw_rkey")));
        UserMr target = pd.regionsByKey.get(wqe.getInt("wr.wr.mw.mr_lkey"));
        long length = wqe.get("wr.wr.mw.length");
        long offset = target == null || length == 0 ? 0 : wqe.get("wr.wr.mw.addr") - target.region.iova();
        if (window == null || target == null || (offset | length) < 0) {
            throw new BadRequest(
                    CompletionStatus.WINDOW_BIND_ERROR,
                    "it names no window, region and range of its protection domain");
        }
        request.bind(window, target.region, offset, length, AccessBits.toRights(wqe.getInt("wr.wr.mw.access")))
                .keyTag(wqe.getInt("wr.wr.mw.rkey") & 0xff);
    }

    private void readFlush(Struct wqe, long address) {
        int bits = wqe.getInt("wr.wr.flush.type");
        FlushType[] types = Stream.of(FlushType.values())
                .filter(type -> (bits & (type == FlushType.GLOBAL ? FLUSH_GLOBAL : FLUSH_PERSISTENT)) != 0)
                .toArray(FlushType[]::new);
        int key = wqe.getInt("wr.wr.flush.rkey");
        if (wqe.get("wr.wr.flush.level") == FLUSH_MR) {
            request.flushRegion(key, types);
        } else {
            request.flush(new RemoteRegion(address, key, wqe.get("dma.length")), types);
        }
    }

    /** {@code ibv_wr_set_inline_data} sets no flag, and leaves a length with no ranges. */
    private void readLocal(int wqe, boolean flaggedInline) throws BadRequest {
        int count = bytes.getInt(wqe + SGES);
        int at = wqe + WQE.size;
        if (flaggedInline || count == 0) {
            int length = bytes.getInt(wqe + LENGTH);
            if (length < 0 || length > shape.maxInline()) {
                throw new BadRequest(
                        CompletionStatus.LOCAL_LENGTH_ERROR, "it has more inline bytes than max_inline_data");
            } else if (length > 0) {
                request.inline(inline.limit(at + length).position(at));
            }
            return;
        } else if (count < 0 || count > shape.maxSendSges()) {
            throw BadRequest.malformed("it has more ranges than its queue was made for");
        }
        for (int i = 0; i < count; i++, at += Layout.SGE.size) {
            long address = bytes.getLong(at + ReceiveRing.SGE_ADDRESS);
            long length = Integer.toUnsignedLong(bytes.getInt(at + ReceiveRing.SGE_LENGTH));
            if (length > 0) {
                MemoryRegion region =
                        pd.regionOf(bytes.getInt(at + ReceiveRing.SGE_KEY), address, length, !checked.isMessage());
                request.addLocal(region, address - region.iova(), length);
            }
        }
    }

    private void readDestination(int at) throws BadRequest {
        AddressHandle path = pd.paths.get(bytes.getInt(at + AH));
        if (path == null) {
            throw BadRequest.malformed("it names no address handle of its protection domain");
        }
        if (checked.length() > mtu) {
            throw new BadRequest(CompletionStatus.LOCAL_LENGTH_ERROR, "a datagram holds one MTU");
        }
        request.to(path, bytes.getInt(at + REMOTE_QP) & QpChange.BITS_24, bytes.getInt(at + Q_KEY));
    }
}
