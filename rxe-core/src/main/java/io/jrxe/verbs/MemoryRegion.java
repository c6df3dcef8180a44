package io.jrxe.verbs;

import io.jrxe.internal.Checks;
import io.jrxe.internal.Internals;
import io.jrxe.internal.device.Lanes;
import io.jrxe.internal.device.ResourceNode;
import io.jrxe.internal.device.StoreWatch;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.memory.AccessFlags;
import io.jrxe.internal.memory.BufferChain;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.memory.Mr;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Memory that work requests and peers may use ({@code ibv_mr}): one buffer or several as one range, direct, mapped or
 * on the heap. Thread safe.
 *
 * <p>A region keeps its buffers reachable; pooled or arena memory must outlive it. Once {@link #close} returns, no byte
 * of it is read or changed, and work that still needs it fails. A fast region answers as of its last posted
 * registration.
 */
public final class MemoryRegion implements AutoCloseable {
    static {
        Internals.REGION.define(handle -> handle.region);
    }

    final Mr region;

    private final ProtectionDomain domain;
    private final Lanes lanes;
    private final ResourceNode node;

    MemoryRegion(ProtectionDomain domain, Mr region, OptionalInt chosenKey, boolean choseIova) {
        this.domain = domain;
        this.region = region;
        lanes = domain.device.context.lanes;
        node = domain.device.context.addKey("the region", region, chosenKey, choseIova, domain.node);
    }

    /** The domain that it belongs to. */
    public ProtectionDomain protectionDomain() {
        return domain;
    }

    /** A new view of the region's bytes, or of its first buffer if it has several. */
    public ByteBuffer buffer() {
        List<ByteBuffer> views = buffers();
        return views.isEmpty() ? ByteBuffer.allocate(0) : views.get(0);
    }

    /** New views of the region's buffers, in order. Memory that jrxe allocates comes in buffers of 1 GiB. None once closed. */
    public List<ByteBuffer> buffers() {
        return region.described().memory().views();
    }

    /** The length in bytes. */
    public long length() {
        return region.described().length();
    }

    /** The address by which peers know the first byte. It is not the address in this process. */
    public long iova() {
        return region.described().iova();
    }

    /** The R_Key, which is also the L_Key. */
    public int key() {
        return region.postedKey();
    }

    /** The rights that it was registered with. */
    public Set<Access> access() {
        return AccessFlags.toSet(region.described().rights());
    }

    /** What a peer needs in order to reach it. */
    public RemoteRegion remote() {
        return new RemoteRegion(iova(), key(), length());
    }

    /**
     * Reads a byte that a peer may be writing, after running the protocol once. Whoever sees the last byte of a WRITE
     * this way also sees all the bytes before it.
     */
    public byte pollByte(long offset) {
        StoreWatch.Place place = StoreWatch.of(region, lanes).enter();
        try {
            place.lane().poll(place.stores(), true);
            return read(offset, place.lane());
        } finally {
            place.lane().exit();
        }
    }

    /**
     * Waits until the last byte of a peer's WRITE, or an atomic, has given a byte this value; see {@link #pollByte}.
     *
     * @return false if the time ran out
     * @throws IllegalStateException if the region is or gets closed
     */
    public boolean awaitByte(long offset, byte expected, Duration timeout) throws InterruptedException {
        long deadlineNs = lanes.first.deadlineAfter(timeout);
        StoreWatch watch = StoreWatch.of(region, lanes);
        while (true) {
            StoreWatch.Place place = watch.enter();
            Lane lane = place.lane();
            try {
                if (read(offset, lane) == expected) {
                    lane.skipWait();
                    return true;
                }
                boolean stored = lane.await(place.stores(), deadlineNs, true);
                boolean found = read(offset, lane) == expected;
                if (found || !stored) {
                    return found;
                }
            } finally {
                lane.exit();
            }
        }
    }

    /** Whether it, or its domain, has been closed. */
    public boolean isClosed() {
        return node.isClosed();
    }

    /** Deregisters it ({@code ibv_dereg_mr}). Windows that are bound to it stop working. */
    @Override
    public void close() {
        node.close();
        domain.device.context.storage.await(region::equals);
    }

    @Override
    public String toString() {
        return "region of " + remote();
    }

    /** Checks what an ordinary and a fast registration have in common. */
    static void checkRegistration(BufferChain memory, long iova, int rights) {
        boolean writable = (rights & AccessFlags.LOCAL_WRITE) != 0;
        Checks.that(
                writable || (rights & AccessFlags.REMOTE_CHANGE) == 0,
                "REMOTE_WRITE and REMOTE_ATOMIC need LOCAL_WRITE");
        Checks.that(!writable || !memory.isReadOnly(), "a read-only buffer cannot have LOCAL_WRITE");
        Checks.that(iova == 0 || (rights & AccessFlags.ZERO_BASED) == 0, "a ZERO_BASED region has iova 0");
        Checks.that(
                memory.length() == 0 || Long.compareUnsigned(iova + memory.length() - 1, iova) >= 0,
                "the region would reach past the last address, 2^64 - 1");
        String refusal = (rights & AccessFlags.REMOTE_ATOMIC) == 0 ? null : memory.whyNoAtomics(iova);
        if (refusal != null) {
            throw new IllegalArgumentException(refusal);
        }
    }

    private byte read(long offset, Lane lane) {
        region.noteUse(lane.engine.io.lane);
        region.lock();
        try {
            boolean allowed = region.allowsLocal(offset, 1, 0);
            node.checkOpen();
            if (!allowed) {
                throw new IndexOutOfBoundsException(region.whyNotLocal(offset, 1));
            }
            return region.memory().readByte(offset);
        } catch (Fault fault) {
            throw new RdmaException(RdmaException.Reason.WORK_FAILED, fault.reason());
        } finally {
            region.unlock();
        }
    }

    /** Builds a {@link MemoryRegion}. Not thread safe. */
    public static final class Builder {
        static {
            Internals.REGISTER_AT.define(builder -> (memory, iova) -> builder.register(memory, iova, false));
        }

        /** Default iovas look like Linux's user addresses, since some peers assume that. */
        private static final long LOWEST_IOVA = 1L << 40, HIGHEST_IOVA = 1L << 46, PAGE = 4096;

        private final ProtectionDomain domain;
        private @Nullable Supplier<BufferChain> source;
        private int rights;
        private OptionalLong iova = OptionalLong.empty();
        private OptionalInt key = OptionalInt.empty();

        Builder(ProtectionDomain domain) {
            this.domain = domain;
        }

        /** The region is the bytes between this buffer's position and limit; see {@link #buffers}. */
        public Builder buffer(ByteBuffer buffer) {
            return buffers(List.of(buffer));
        }

        /**
         * The region is these buffers' remaining bytes, one after another. That is how it gets past 2 GiB.
         *
         * @throws IllegalArgumentException if one belongs to a confined arena, which other threads cannot use
         */
        public Builder buffers(List<? extends ByteBuffer> buffers) {
            return memory(BufferChain.of(buffers));
        }

        Builder memory(BufferChain memory) {
            source = () -> memory;
            return this;
        }

        /** The region is new direct memory, zeroed and aligned. */
        public Builder allocate(long length) {
            Checks.range("length", length, 0, Long.MAX_VALUE);
            source = () -> BufferChain.allocate(length);
            return this;
        }

        /** The rights. By default it can only be read, and only locally. */
        public Builder access(Access... access) {
            rights = AccessFlags.of(List.of(access));
            return this;
        }

        /** Chooses the iova, which is otherwise random. No two open regions of a domain may choose the same. */
        public Builder iova(long iova) {
            this.iova = OptionalLong.of(iova);
            return this;
        }

        /** Chooses the key, which is otherwise random. */
        public Builder key(int key) {
            this.key = OptionalInt.of(key);
            return this;
        }

        /**
         * Registers the region.
         *
         * @throws IllegalArgumentException if the rights do not fit each other or the buffers
         * @throws RdmaException {@code IN_USE} if the chosen key or iova is, {@code LIMIT} if keys or memory have run out
         */
        public MemoryRegion register() {
            BufferChain memory = memory();
            long address = iova.orElseGet(() -> (rights & AccessFlags.ZERO_BASED) != 0 ? 0 : randomIova(memory));
            return register(memory, address, iova.isPresent());
        }

        private MemoryRegion register(BufferChain memory, long address, boolean exclusive) {
            checkRegistration(memory, address, rights);
            return new MemoryRegion(domain, Mr.ordinary(domain.pd, memory, address, rights), key, exclusive);
        }

        private BufferChain memory() {
            if (source == null) {
                throw new IllegalStateException("the region needs buffers, or a length to allocate");
            }
            return source.get();
        }

        private long randomIova(BufferChain memory) {
            RandomGenerator random = domain.device.context.rxe.environment.random();
            return (random.nextLong(LOWEST_IOVA, HIGHEST_IOVA) & -PAGE) + memory.wordPhase();
        }
    }
}
