package io.jrxe.transport;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.jrxe.testing.MemoryUse;
import io.jrxe.testing.Side;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.FailingMemory;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/**
 * Requests on an RC connection whose memory fails at random. Each region holds one value of its own, so a byte from a
 * region that the request did not name shows, as does a success that moved too little.
 */
final class FaultyFlow {
    private static final List<MemoryUse> USES =
            List.of(MemoryUse.SEND, MemoryUse.WRITE, MemoryUse.WRITE_IMMEDIATE, MemoryUse.READ);

    private record Transfer(FailingMemory source, byte sourceValue, FailingMemory target, byte targetValue) {}

    private final Side requester;
    private final Side responder;
    private final SplittableRandom random;
    private final List<Transfer> transfers = new ArrayList<>();
    private final int count;

    FaultyFlow(Side requester, Side responder, SplittableRandom random) {
        this.requester = requester;
        this.responder = responder;
        this.random = random;
        count = random.nextInt(1, 8);
    }

    void step() {
        if (transfers.size() == count) {
            return;
        }
        int length = 1 + random.nextInt(1 << random.nextInt(4, 15));
        byte nearValue = (byte) (2 * transfers.size() + 1);
        byte farValue = (byte) (nearValue + 1);
        FailingMemory near = memory(length, nearValue);
        FailingMemory far = memory(length, farValue);
        MemoryUse use = USES.get(random.nextInt(USES.size()));
        requester.post(use.prepare(near.register(requester.domain), responder, far.register(responder.domain))
                .id(transfers.size()));
        transfers.add(
                use.copiesToPeer()
                        ? new Transfer(near, nearValue, far, farValue)
                        : new Transfer(far, farValue, near, nearValue));
    }

    /** Once the network is quiet. Returns whether any memory failed. */
    boolean checkEnd() {
        boolean faulted = transfers.stream().anyMatch(it -> it.source.hasFailed() || it.target.hasFailed());
        Completion completion = new Completion();
        for (int id = 0; id < transfers.size(); id++) {
            assertTrue(requester.cq.poll(completion), "each request completes");
            assertEquals(id, completion.id());
            assertTrue(completion.isSuccess() || faulted, completion::toString);
            Transfer transfer = transfers.get(id);
            for (byte value : transfer.target.contents()) {
                assertTrue(
                        value == transfer.sourceValue || (value == transfer.targetValue && !completion.isSuccess()),
                        () -> "the byte " + value + " is in the target of " + completion);
            }
        }
        return faulted;
    }

    private FailingMemory memory(int length, byte value) {
        FailingMemory memory = new FailingMemory(length, value);
        if (random.nextInt(5) == 0) {
            memory.failAfter(random.nextInt(1 << random.nextInt(6)), () -> {
                throw new InternalError("injected");
            });
        }
        return memory;
    }
}
