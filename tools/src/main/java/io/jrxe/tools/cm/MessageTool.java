package io.jrxe.tools.cm;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.tools.common.Cm;
import io.jrxe.tools.common.CmConnection;
import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.Host;
import io.jrxe.tools.common.OtherOptions;
import io.jrxe.tools.common.Size;
import io.jrxe.tools.common.Tool;
import io.jrxe.verbs.Completion;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What ucmatose, udaddy and mckey share: some connections, and some messages on each. */
abstract class MessageTool extends Tool {
    final List<CmConnection> connections = new ArrayList<>();

    @Option(names = "-b", paramLabel = "ADDRESS", description = "The local address, as --device.")
    @Nullable
    String bindAddress;

    @Option(names = "-c", paramLabel = "COUNT", description = "How many connections (default 1).")
    int connectionCount = 1;

    @Option(names = "-C", paramLabel = "COUNT", description = "How many messages on each (default 10).")
    int messages = 10;

    @Option(
            names = "-S",
            paramLabel = "BYTES",
            converter = Size.class,
            description = "The size of a message (default 100).")
    int size = 100;

    static OtherOptions ignoringFormat() {
        return new OtherOptions().ignore("every form of IP address is understood", "-f=");
    }

    abstract void test(Cm cm) throws InterruptedException;

    @Override
    protected final void run(Host host) throws InterruptedException {
        Failure.requireRange("-c", connectionCount, 1, Integer.MAX_VALUE);
        Failure.requireRange("-C", messages, 0, 1 << 20);
        if (size == 0) {
            messages = 0;
        }
        host.preferDevice(bindAddress);
        test(Cm.open(host));
        say("test complete");
        say("return status 0");
    }

    final CmConnection add(Cm cm, CmId id) {
        CmConnection connection = new CmConnection(cm, id, Math.max(1, messages), size);
        connections.add(connection);
        return connection;
    }

    /** Returns the event that tells of the connection, which is the last of {@link #connections}. */
    final CmEvent connect(Cm cm, CmId resolved, ConnectParameters parameters) throws InterruptedException {
        add(cm, resolved);
        return cm.tryConnect(resolved, parameters).expect(CmEvent.Type.ESTABLISHED);
    }

    final void acceptAll(Cm cm, CmId listener, ConnectParameters parameters) throws InterruptedException {
        cm.announce(listener);
        while (connections.size() < connectionCount) {
            cm.accept(add(cm, cm.awaitClient()).id(), parameters);
        }
    }

    final void sendAll(String step) throws InterruptedException {
        step(step);
        for (CmConnection connection : connections) {
            for (int i = 0; i < messages; i++) {
                connection.send(size);
            }
        }
    }

    final void flushAll() throws InterruptedException {
        for (CmConnection connection : connections) {
            connection.flush();
        }
    }

    final void receiveAll() throws InterruptedException {
        step("receiving data transfers");
        for (CmConnection connection : connections) {
            for (int i = 0; i < messages; i++) {
                received(connection, connection.receive(), i);
            }
        }
    }

    void received(CmConnection connection, Completion completion, int index) {}

    final void step(String text) {
        if (messages > 0) {
            out().println(text);
        }
    }

    /** Addresses the datagrams as an event says. Their immediate is the sender's QP number. */
    static void aim(CmConnection connection, CmEvent event) {
        connection
                .message()
                .to(event.addressHandle(), event.qpNumber(), event.qKey())
                .immediate(connection.qpNumber());
    }

    /** Checks the option that names the port space, which can only be the one that RoCE has. */
    static void requireSpace(String option, @Nullable String given, String... names) {
        if (given != null && !List.of(names).contains(given)) {
            throw Failure.misuse(option + " " + given + " is not supported: the port space must be " + names[0]);
        }
    }
}
