package io.jrxe.verbs;

import io.jrxe.internal.Checks;
import io.jrxe.internal.Internals;
import io.jrxe.internal.memory.AccessFlags;
import io.jrxe.internal.memory.Binding;
import io.jrxe.internal.memory.BufferChain;
import io.jrxe.internal.queue.SendWr;
import io.jrxe.internal.wire.PacketLayout;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * Work for a send queue ({@code ibv_send_wr}): one operation, its local memory, and options.
 *
 * <pre>{@code
 * queuePair.post(request.write(remote).local(region, 0, 4096).id(17));
 * }</pre>
 *
 * <p>Posting copies it, so one object can be changed and posted again and again, with no allocation. Setters may come
 * in any order, and each setting stays until it is changed or {@link #clear} is called. Local memory belongs to the
 * device until the request, or a later one on its queue, has completed. Not thread safe.
 */
public final class SendRequest {

    static {
        Internals.SEND.define(request -> request.wr);
    }

    final SendWr wr = new SendWr();
    final SendRequest[] asArray = {this};

    /** Makes an empty, signalled SEND with id 0. */
    public SendRequest() {}

    /** SENDs the local bytes, into the peer's next receive ({@code IBV_WR_SEND}). */
    public SendRequest send() {
        return operation(WorkOpcode.SEND, 0, 0);
    }

    /** WRITEs the local bytes to the start of a remote region, which must be long enough. */
    public SendRequest write(RemoteRegion target) {
        return write(target.address(), target.key()).within(target);
    }

    /** WRITEs the local bytes to a remote address ({@code IBV_WR_RDMA_WRITE}). */
    public SendRequest write(long address, int key) {
        return operation(WorkOpcode.WRITE, address, key);
    }

    /** READs from the start of a remote region, which must be long enough, until the local ranges are full. */
    public SendRequest read(RemoteRegion source) {
        return read(source.address(), source.key()).within(source);
    }

    /** READs from a remote address until the local ranges are full ({@code IBV_WR_RDMA_READ}). */
    public SendRequest read(long address, int key) {
        return operation(WorkOpcode.READ, address, key);
    }

    /**
     * Swaps an aligned remote word if it is as expected ({@code IBV_WR_ATOMIC_CMP_AND_SWP}). Its old value lands in 8
     * local bytes, in native order.
     */
    public SendRequest compareAndSwap(long address, int key, long expected, long value) {
        wr.compare = expected;
        return operation(WorkOpcode.COMPARE_AND_SWAP, address, key).operand(value);
    }

    /**
     * Adds to an aligned remote word ({@code IBV_WR_ATOMIC_FETCH_AND_ADD}). Its old value lands in 8 local bytes, in
     * native order.
     */
    public SendRequest fetchAndAdd(long address, int key, long addend) {
        wr.compare = 0;
        return operation(WorkOpcode.FETCH_AND_ADD, address, key).operand(addend);
    }

    /** Stores an aligned remote word in one piece, after all earlier WRITEs, in this host's byte order. */
    public SendRequest atomicWrite(long address, int key, long value) {
        return operation(WorkOpcode.ATOMIC_WRITE, address, key).operand(value);
    }

    /** FLUSHes earlier WRITEs to a remote range of less than 4 GiB ({@code IBV_WR_FLUSH}). */
    public SendRequest flush(RemoteRegion range, FlushType... types) {
        long length = Checks.range("the length of a FLUSH", range.length(), 0, 0xFFFFFFFFL);
        wr.feth = placement(types);
        return operation(WorkOpcode.FLUSH, range.address(), range.key()).operand(length);
    }

    /** FLUSHes earlier WRITEs to the whole remote region with this key. */
    public SendRequest flushRegion(int key, FlushType... types) {
        wr.feth = placement(types) | PacketLayout.FLUSH_WHOLE_REGION;
        return operation(WorkOpcode.FLUSH, 0, key).operand(0);
    }

    /**
     * Binds a window to part of a region that has {@link Access#WINDOW_BIND} ({@code ibv_bind_mw},
     * {@code IBV_WR_BIND_MW}). Posting adds 1 to the low byte of the window's key, so a later request can carry the key.
     */
    public SendRequest bind(MemoryWindow window, MemoryRegion region, long offset, long length, Access... access) {
        Checks.that(offset >= 0 && length >= 0, "a window's offset and length cannot be negative");
        int rights = AccessFlags.of(List.of(access));
        long iova = (rights & AccessFlags.ZERO_BASED) != 0 ? 0 : region.iova() + offset;
        return binding(
                WorkOpcode.BIND_WINDOW,
                new Binding(
                        window.window,
                        Binding.NEXT_TAG,
                        rights,
                        iova,
                        length,
                        region.region,
                        offset,
                        BufferChain.NONE));
    }

    /**
     * Fills a region from {@link ProtectionDomain#createFastRegion()}, which must be new or invalidated (Linux:
     * {@code IB_WR_REG_MR}). Posting adds 1 to the low byte of its key.
     */
    public SendRequest fastRegister(
            MemoryRegion region, long iova, List<? extends ByteBuffer> buffers, Access... access) {
        Checks.that(region.region.fast, "only a region from createFastRegion can be fast-registered");
        BufferChain memory = BufferChain.of(buffers);
        int rights = AccessFlags.of(List.of(access));
        MemoryRegion.checkRegistration(memory, iova, rights);
        return binding(
                WorkOpcode.FAST_REGISTER,
                new Binding(region.region, Binding.NEXT_TAG, rights, iova, memory.length(), null, 0, memory));
    }

    /** Chooses the low byte of the new key. It must follow {@link #bind} or {@link #fastRegister}. */
    public SendRequest keyTag(int tag) {
        if (wr.binding == null) {
            throw new IllegalStateException("keyTag must follow bind or fastRegister");
        }
        wr.binding = wr.binding.withKey(Checks.range("key tag", tag, 0, 255));
        return this;
    }

    /** Invalidates a local type 2 window or fast region after all earlier requests ({@code IBV_WR_LOCAL_INV}). */
    public SendRequest invalidate(int key) {
        return operation(WorkOpcode.INVALIDATE, 0, key);
    }

    /** Sets the number that its completion will bear. */
    public SendRequest id(long id) {
        wr.id = id;
        return this;
    }

    /** Makes a whole region the only local range. */
    public SendRequest local(MemoryRegion region) {
        return local(region, 0, region.length());
    }

    /** Makes part of a region the only local range. */
    public SendRequest local(MemoryRegion region, long offset, long length) {
        wr.local.clear();
        return addLocal(region, offset, length);
    }

    /** Appends a range to gather from or scatter into ({@code ibv_sge}). */
    public SendRequest addLocal(MemoryRegion region, long offset, long length) {
        wr.local.add(region.region, offset, length);
        wr.unregistered = null;
        return this;
    }

    /** Whether a SEND's or WRITE's bytes are copied at posting, so that their memory is free at once. */
    public SendRequest inline(boolean inline) {
        wr.inline = inline;
        return this;
    }

    /** Sends, inline, the bytes that remain in an unregistered buffer at posting. Its position does not move. */
    public SendRequest inline(ByteBuffer bytes) {
        wr.local.clear();
        wr.unregistered = bytes;
        return this;
    }

    /** Adds four bytes, big-endian, that the peer finds in its completion. A WRITE then takes a receive. */
    public SendRequest immediate(int value) {
        return extra(true, false, value);
    }

    /** Makes a SEND invalidate the peer's type 2 window or fast region. It replaces any immediate data. */
    public SendRequest invalidateRemote(int key) {
        return extra(false, true, key);
    }

    /** Whether success gives a completion, as it does by default. A failure always gives one. */
    public SendRequest signalled(boolean signalled) {
        wr.signalled = signalled;
        return this;
    }

    /** Whether it wakes a peer that used {@link CompletionQueue#armSolicited()}. */
    public SendRequest solicited(boolean solicited) {
        wr.solicited = solicited;
        return this;
    }

    /** Whether it waits for all earlier READs and atomics. Without that, it may change what an earlier READ returns. */
    public SendRequest fenced(boolean fenced) {
        wr.fenced = fenced;
        return this;
    }

    /**
     * Addresses a datagram. For a multicast group the QP number is {@code 0xFFFFFF}. A Q_Key with its top bit set
     * stands for the sending queue pair's own.
     */
    public SendRequest to(AddressHandle address, int qpNumber, int qKey) {
        wr.destinationQp = Checks.bits24("QP number", qpNumber);
        wr.path = address.path;
        wr.qKey = qKey;
        return this;
    }

    /** Makes it as new. */
    public SendRequest clear() {
        wr.local.clear();
        wr.unregistered = null;
        wr.path = null;
        return send().extra(false, false, 0)
                .id(0)
                .inline(false)
                .signalled(true)
                .solicited(false)
                .fenced(false);
    }

    private SendRequest operation(WorkOpcode opcode, long address, int key) {
        wr.opcode = opcode;
        wr.remoteAddress = address;
        wr.rkey = key;
        wr.remoteLength = Long.MAX_VALUE;
        wr.binding = null;
        return this;
    }

    private SendRequest binding(WorkOpcode opcode, Binding binding) {
        operation(opcode, 0, 0);
        wr.binding = binding;
        return this;
    }

    private SendRequest within(RemoteRegion region) {
        wr.remoteLength = region.length();
        return this;
    }

    private SendRequest operand(long value) {
        wr.operand = value;
        return this;
    }

    private SendRequest extra(boolean immediate, boolean invalidate, int value) {
        wr.hasImmediate = immediate;
        wr.hasInvalidate = invalidate;
        wr.immediateOrKey = value;
        return this;
    }

    private static int placement(FlushType[] types) {
        Checks.that(types.length > 0, "a FLUSH needs a type");
        int word = 0;
        for (FlushType type : types) {
            word |= type == FlushType.GLOBAL ? PacketLayout.FLUSH_GLOBAL : PacketLayout.FLUSH_PERSISTENT;
        }
        return word;
    }
}
