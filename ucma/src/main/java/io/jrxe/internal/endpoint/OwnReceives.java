package io.jrxe.internal.endpoint;

import static java.util.Objects.requireNonNull;

import io.jrxe.internal.device.InnerQp;
import io.jrxe.internal.queue.Cqe;
import io.jrxe.internal.queue.ReceiveQueue;
import io.jrxe.internal.queue.RecvWqe;

/** The receive queue of an endpoint whose user posts each receive. */
final class OwnReceives extends RequestQueue {
    private final InnerQp qp;

    private final ReceiveQueue queue;
    private final MessageFactory<?> messages;

    OwnReceives(DataPath path, MessageFactory<?> messages) {
        super(path, path.qp.receives().depth());
        qp = path.qp;
        this.messages = messages;
        queue = qp.receives();
    }

    void onSuccess(Cqe entry) {
        Call call = posted.peek();
        if (call != null) {
            Object message = messages.create(entry, MessageFactory.NO_DATA);
            posted.remove(call);
            outcomes.succeed(call, message);
            refill();
        }
    }

    /** Takes a posted receive back from the queue pair. Returns false if its message has begun to arrive. */
    boolean withdraw(Call call) {
        return queue.withdraw(CallList.countAfter(call));
    }

    @Override
    void post(Call call) {
        RecvWqe wr = requireNonNull(call.recvWr);

        qp.checkTakesReceives();
        queue.check(wr);
        queue.add(wr);
        qp.receivesPosted();
    }
}
