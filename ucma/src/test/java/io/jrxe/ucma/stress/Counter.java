package io.jrxe.ucma.stress;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.verbs.Access;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.RemoteRegion;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** A number that remote atomics raise by one, and the proof that they add up. */
final class Counter {
    final RemoteRegion remote;
    private final ByteBuffer word = ByteBuffer.allocateDirect(Long.BYTES).order(ByteOrder.nativeOrder());
    private final Set<Long> seen = ConcurrentHashMap.newKeySet();
    private final AtomicLong atMost = new AtomicLong();

    Counter(ProtectionDomain domain) {
        remote = domain.register(word, Access.LOCAL_WRITE, Access.REMOTE_ATOMIC).remote();
    }

    void mayRise() {
        atMost.incrementAndGet();
    }

    void didNotRise() {
        atMost.decrementAndGet();
    }

    void roseFrom(long value) {
        assertThat(value).as("an atomic's result").isBetween(0L, atMost.get() - 1);
        assertThat(seen.add(value)).as("only one atomic found %d", value).isTrue();
    }

    long guess() {
        return seen.size();
    }

    void check() {
        assertThat(word.getLong(0)).as("the sum of the atomics").isBetween((long) seen.size(), atMost.get());
    }
}
