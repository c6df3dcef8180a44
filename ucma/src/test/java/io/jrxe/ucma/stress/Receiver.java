package io.jrxe.ucma.stress;

import io.jrxe.ucma.Endpoint;
import io.jrxe.ucma.Message;
import io.jrxe.verbs.ReceiveRequest;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;

/** One thread's receives. It shares the messages with other threads, and sees its share in order. */
final class Receiver {
    final Buffers buffers;
    private final Caller caller;
    private final Endpoint endpoint;
    private final Ledger ledger;
    private final Totals totals;
    private final Map<Integer, Integer> newestOfSender = new HashMap<>();

    Receiver(Caller caller, Ledger ledger, Totals totals) {
        this.caller = caller;
        this.ledger = ledger;
        this.totals = totals;
        endpoint = caller.side.endpoint();
        buffers = new Buffers(endpoint.protectionDomain());
    }

    void takeAll() {
        while (take()) {
            caller.pause();
        }
    }

    void take(int count) {
        for (int i = 0; i < count; i++) {
            take();
        }
    }

    /** Tries until it has a message, and returns false for the last. */
    private boolean take() {
        boolean posts = caller.side.kind().receives() == Side.Receives.POSTED;
        while (true) {
            boolean givesUp = caller.decidesToGiveUp(posts);
            boolean inPlace = posts || caller.random.nextBoolean();
            try (Buffers.Loan loan = buffers.lend(Payload.MAX_BYTES)) {
                Caller.Result<Message> result;
                if (posts) {
                    result = caller.await(givesUp, endpoint.postAsync(new ReceiveRequest().local(loan.region)));
                } else if (inPlace) {
                    result = caller.call(
                            givesUp,
                            timeout -> endpoint.receiveInto(loan.bytes, timeout),
                            () -> endpoint.receiveIntoAsync(loan.bytes));
                } else {
                    result = caller.call(givesUp, endpoint::receive, endpoint::receiveAsync);
                }
                if (result.fate() == Fate.DONE) {
                    Message message = result.value();
                    return check(message, inPlace ? loan.bytes : message.data());
                }
            }
        }
    }

    private boolean check(Message message, ByteBuffer bytes) {
        if (message.length() == 0) {
            return false;
        }
        int stamp =
                message.isWrite() ? message.immediate().orElseThrow() : Payload.check(bytes, (int) message.length());
        Ledger.require(message.immediate().orElse(stamp) == stamp, stamp, "has another's immediate data");
        ledger.received(stamp);
        Integer before = newestOfSender.put(Payload.senderOf(stamp), stamp);
        Ledger.require(before == null || before < stamp, stamp, "was overtaken");
        totals.count("messages");
        return true;
    }
}
