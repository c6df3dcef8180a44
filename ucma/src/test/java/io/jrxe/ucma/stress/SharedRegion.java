package io.jrxe.ucma.stress;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.verbs.Access;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RemoteRegion;
import io.jrxe.verbs.SendRequest;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/**
 * Memory that the peers of several lanes write and read in bulk, until it is closed or invalidated under them. It is poisoned straight
 * after: a late store spoils the poison, and a late load delivers it.
 */
final class SharedRegion {
    private static final int BYTES = 256 << 10;
    private static final byte POISON = (byte) 0xDD;

    private final Round round;
    private final Side owner;
    private final boolean fast;
    private final ByteBuffer memory = ByteBuffer.allocateDirect(BYTES);
    private final MemoryRegion region;
    private final RemoteRegion remote;
    private final ByteBuffer poison = ByteBuffer.allocate(BYTES);
    private volatile boolean revoking;
    private volatile boolean poisoned;

    /** @param owner its connection registers and invalidates a fast region */
    SharedRegion(Round round, ProtectionDomain domain, Side owner, boolean fast) throws InterruptedException {
        this.round = round;
        this.owner = owner;
        this.fast = fast;
        Arrays.fill(poison.array(), POISON);
        Access[] access = {Access.LOCAL_WRITE, Access.REMOTE_READ, Access.REMOTE_WRITE};
        region = fast ? domain.createFastRegion() : domain.register(memory, access);
        if (fast) {
            owner.endpoint()
                    .post(new SendRequest().fastRegister(region, 0x1000, List.of(memory), access), Round.PATIENCE);
        }
        remote = region.remote();
    }

    /** Goes on until it is refused, or the round's connections end. */
    void use(Side peer, Counter counter, SplittableRandom random) {
        ByteBuffer zeros = ByteBuffer.allocate(BYTES);
        ByteBuffer bytes = ByteBuffer.allocate(BYTES);
        try {
            while (!round.isOver()) {
                counter.mayRise();
                counter.roseFrom(peer.endpoint().fetchAndAdd(counter.remote, 1, Round.PATIENCE));
                if (random.nextBoolean()) {
                    peer.endpoint().write(zeros, remote, Round.PATIENCE);
                } else {
                    peer.endpoint().read(remote, bytes, Round.PATIENCE);
                }
                round.totals.count("transfers with a shared region");
            }
        } catch (InterruptedException | RdmaException e) {
            if (revoking
                    && e instanceof RdmaException refused
                    && refused.reason() == RdmaException.Reason.WORK_FAILED) {
                round.totals.count("transfers cut off by a revoked region");
            } else {
                round.excuse(peer, e);
            }
        }
        assertThat(bytes.mismatch(zeros))
                .as("the first byte that was loaded after the revocation")
                .isEqualTo(-1);
    }

    void revoke() {
        revoking = true;
        try {
            if (fast) {
                owner.endpoint().post(new SendRequest().invalidate(remote.key()), Round.PATIENCE);
            } else {
                region.close();
            }
            memory.put(0, poison, 0, BYTES);
            poisoned = true;
        } catch (InterruptedException | RdmaException e) {
            round.excuse(owner, e);
        }
    }

    void check() {
        if (poisoned) {
            assertThat(memory.mismatch(poison))
                    .as("the first byte that was stored after the revocation")
                    .isEqualTo(-1);
        }
    }
}
