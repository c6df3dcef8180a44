package io.jrxe.examples;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.cma.ConnectionManager;
import io.jrxe.cma.PortSpace;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.CompletionQueue;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.ReceiveRequest;
import io.jrxe.verbs.Rxe;
import io.jrxe.verbs.SendRequest;
import io.jrxe.verbs.WorkOpcode;
import java.net.InetSocketAddress;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;

/**
 * An echo server written as the Linux kernel's RDMA servers are: on connection callbacks and plain verbs.
 *
 * <p>Usage: {@code HOST}.
 */
public final class CallbackServer {
    static final int PORT = 7474;
    private static final int DEPTH = 8;
    private static final int SIZE = 4096;

    private CallbackServer() {}

    public static void main(String[] args) throws InterruptedException {
        try (var rxe = Rxe.create()) {
            listen(ConnectionManager.create(rxe), new InetSocketAddress(args[0], PORT), ForkJoinPool.commonPool());
            System.out.println("Serving");
            Thread.currentThread().join();
        }
    }

    static CmId listen(ConnectionManager manager, InetSocketAddress address, Executor executor) {
        return manager.listen(PortSpace.TCP, address, 0, event -> {
            if (event.type() == CmEvent.Type.CONNECT_REQUEST) {
                new Client(event.id(), executor).accept();
            }
            return event.failure() == null;
        });
    }

    private static final class Client {
        private final CmId id;
        private final ProtectionDomain domain;
        private final CompletionQueue completions;
        private final MemoryRegion buffers;
        private final QueuePair queuePair;
        private final Completion completion = new Completion();
        private boolean closed;

        Client(CmId id, Executor executor) {
            this.id = id;
            domain = id.device().createProtectionDomain();
            completions = id.device().createCompletionQueue(DEPTH, executor, queue -> onCompletions());
            buffers = domain.allocate(DEPTH * SIZE, Access.LOCAL_WRITE);
            queuePair = id.createQueuePair(domain.queuePair(QpType.RC)
                    .completionQueue(completions)
                    .sendDepth(DEPTH)
                    .receiveDepth(DEPTH));
        }

        void accept() {
            try {
                for (int slot = 0; slot < DEPTH; slot++) {
                    receive(slot);
                }
                completions.arm();
                id.setHandler(this::onEvent);
                id.accept(ConnectParameters.defaults());
            } catch (RuntimeException e) {
                close();
                throw e;
            }
        }

        /** Returning false closes the id. */
        private boolean onEvent(CmEvent event) {
            if (event.type() == CmEvent.Type.ESTABLISHED) {
                return true;
            }
            close();
            return false;
        }

        /** Arms first, so that an entry which comes after the last poll is not missed. */
        private synchronized void onCompletions() {
            if (closed) {
                return;
            }
            completions.arm();
            while (completions.poll(completion)) {
                long slot = completion.id();
                if (!completion.isSuccess()) {
                    id.disconnect();
                } else if (completion.opcode() == WorkOpcode.RECEIVE) {
                    queuePair.post(new SendRequest().send().id(slot).local(buffers, slot * SIZE, completion.length()));
                } else {
                    receive(slot);
                }
            }
        }

        private void receive(long slot) {
            queuePair.post(new ReceiveRequest().id(slot).local(buffers, slot * SIZE, SIZE));
        }

        private synchronized void close() {
            closed = true;
            completions.close();
            domain.close();
        }
    }
}
