package io.jrxe.ucma.stress;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.verbs.Access;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.ProtectionDomain;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;

/**
 * One thread's buffers, heap and direct. Each is poisoned as soon as its call has ended: a late store spoils the poison,
 * and a late load delivers it to the peer.
 */
final class Buffers {
    static final int COUNT = 12;

    private final byte[] poison = new byte[Payload.MAX_BYTES];
    private final Queue<Loan> free = new ArrayDeque<>();

    Buffers(ProtectionDomain domain) {
        Arrays.fill(poison, (byte) 0xDD);
        for (int i = 0; i < COUNT; i++) {
            ByteBuffer bytes =
                    i % 2 == 0 ? ByteBuffer.allocate(poison.length) : ByteBuffer.allocateDirect(poison.length);
            new Loan(bytes, domain.register(bytes.duplicate(), Access.LOCAL_WRITE)).close();
        }
    }

    Loan lend(int length) {
        Loan loan = free.remove();
        checkPoison(loan);
        loan.bytes.limit(length);
        return loan;
    }

    void check() {
        free.forEach(this::checkPoison);
    }

    private void checkPoison(Loan loan) {
        assertThat(loan.bytes.mismatch(ByteBuffer.wrap(poison)))
                .as("the first byte that was stored after its call had ended")
                .isEqualTo(-1);
    }

    final class Loan implements AutoCloseable {
        final ByteBuffer bytes;
        final MemoryRegion region;

        private Loan(ByteBuffer bytes, MemoryRegion region) {
            this.bytes = bytes;
            this.region = region;
        }

        @Override
        public void close() {
            bytes.clear().put(0, poison);
            free.add(this);
        }
    }
}
