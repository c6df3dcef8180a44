package io.jrxe.verbs;

import io.jrxe.internal.Internals;
import io.jrxe.internal.device.ResourceNode;
import io.jrxe.internal.memory.Mr;
import io.jrxe.internal.memory.Mw;
import io.jrxe.internal.memory.Pd;
import java.nio.ByteBuffer;
import java.util.OptionalInt;

/**
 * A set of queue pairs and the memory that they may use ({@code ibv_pd}). A key works only through a queue pair of its
 * own domain. Closing a domain closes all that was made from it. Thread safe.
 *
 * <p>The domains that endpoints make lie inside each other, and {@code Endpoint} tells which keys work where.
 */
public final class ProtectionDomain implements AutoCloseable {

    static {
        Internals.DOMAIN.define(domain -> domain.pd);
        Internals.DOMAIN_NODE.define(domain -> domain.node);
        Internals.NEW_SUBDOMAIN.define(ProtectionDomain::new);
    }

    final Device device;
    final ResourceNode node;

    final Pd pd;

    ProtectionDomain(Device device) {
        this.device = device;
        node = ResourceNode.shared("the protection domain", () -> {}, device.context.node);
        pd = new Pd(null, this);
    }

    private ProtectionDomain(ProtectionDomain parent) {
        device = parent.device;
        node = ResourceNode.heldWhileInUse("the protection domain", parent.node);
        pd = new Pd(parent.pd, this);
    }

    /** The device that made it. */
    public Device device() {
        return device;
    }

    /** Registers the bytes between a buffer's position and limit ({@code ibv_reg_mr}); see {@link #region()}. */
    public MemoryRegion register(ByteBuffer buffer, Access... access) {
        return region().buffer(buffer).access(access).register();
    }

    /** Registers new direct memory, zeroed and aligned; see {@link #region()}. */
    public MemoryRegion allocate(long length, Access... access) {
        return region().allocate(length).access(access).register();
    }

    /** Starts to register a region over several buffers, or with a chosen iova or key ({@code ibv_reg_mr_iova}). */
    public MemoryRegion.Builder region() {
        return new MemoryRegion.Builder(this);
    }

    /** Makes an empty region, to be filled by {@link SendRequest#fastRegister} (Linux: {@code ib_alloc_mr}). */
    public MemoryRegion createFastRegion() {
        return new MemoryRegion(this, Mr.fast(pd), OptionalInt.empty(), false);
    }

    /** Makes an unbound window ({@code ibv_alloc_mw}). */
    public MemoryWindow createWindow(MemoryWindow.Type type) {
        return new MemoryWindow(this, new Mw(pd, type == MemoryWindow.Type.TYPE_2));
    }

    /** Makes a receive queue that queue pairs can share ({@code ibv_create_srq}). */
    public SharedReceiveQueue createSharedReceiveQueue(int depth, int maxSges) {
        return new SharedReceiveQueue(this, depth, maxSges);
    }

    /** Starts to make a queue pair ({@code ibv_create_qp}). */
    public QueuePair.Builder queuePair(QpType type) {
        return new QueuePair.Builder(this, type);
    }

    /** Closes it and all that was made from it ({@code ibv_dealloc_pd}). */
    @Override
    public void close() {
        node.close();
        device.context.storage.await(region -> pd.contains(region.domain));
    }
}
