package io.jrxe.internal.transport;

import io.jrxe.internal.transport.qp.Qp;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import io.netty.util.collection.IntObjectHashMap;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** A lane's queue pairs by number. A number is unique in the device. New ones are random, so that an attacker cannot guess one. */
final class QpTable {
    /** Lower numbers have meanings of their own. */
    private static final int FIRST_ORDINARY = 16;

    private final IntObjectHashMap<Qp> byNumber = new IntObjectHashMap<>();
    private final Set<Integer> numbers;
    private final RandomGenerator random;

    QpTable(Set<Integer> numbers, RandomGenerator random) {
        this.numbers = numbers;
        this.random = random;
    }

    @Nullable
    Qp find(int number) {
        return byNumber.get(number);
    }

    int takeNumber(OptionalInt chosen) {
        if (numbers.size() >= Limits.QUEUE_PAIRS) {
            throw new RdmaException(Reason.LIMIT, "the device has its limit of " + Limits.QUEUE_PAIRS + " queue pairs");
        }
        if (chosen.isPresent()) {
            if (!numbers.add(chosen.getAsInt())) {
                throw new RdmaException(Reason.IN_USE, String.format("QP number %#x is in use", chosen.getAsInt()));
            }
            return chosen.getAsInt();
        }
        int number;
        do {
            number = random.nextInt(FIRST_ORDINARY, PacketLayout.MULTICAST_QP);
        } while (!numbers.add(number));
        return number;
    }

    void add(Qp qp) {
        byNumber.put(qp.number, qp);
    }

    void remove(Qp qp) {
        byNumber.remove(qp.number);
        numbers.remove(qp.number);
    }

    List<Qp> snapshot() {
        return List.copyOf(byNumber.values());
    }
}
