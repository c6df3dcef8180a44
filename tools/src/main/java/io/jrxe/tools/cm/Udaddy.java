package io.jrxe.tools.cm;

import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.cma.PortSpace;
import io.jrxe.tools.common.Cm;
import io.jrxe.tools.common.CmConnection;
import io.jrxe.tools.common.Failure;
import io.jrxe.verbs.Completion;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** udaddy: the client looks the server's queue pair up and sends datagrams, whose immediate says where to answer. */
public final class Udaddy extends MessageTool {
    private static final int PORT = 7174;
    private static final int Q_KEY = 0x01234567;

    @Option(names = "-s", paramLabel = "ADDRESS", description = "The server to send to. Without it, be the server.")
    @Nullable
    String server;

    @Option(names = "-t", paramLabel = "BYTE", description = "The client's IP type of service.")
    int typeOfService;

    @Option(
            names = {"-p", "-P"},
            paramLabel = "SPACE",
            description = "The port space: udp, or 0x111. The port is 7174.")
    @Nullable
    String space;

    @Option(names = "-f", paramLabel = "FORMAT", description = "Ignored: every form of address is understood.")
    @Nullable
    String ignored;

    @Override
    void test(Cm cm) throws InterruptedException {
        requireSpace("-p", space, "udp", "0x111", "273");
        if (server == null) {
            say("udaddy: starting server");
            acceptAll(cm, cm.listen(PortSpace.UDP, PORT), ConnectParameters.defaults());
            receiveAll();
            sendAll("sending replies");
            flushAll();
        } else {
            say("udaddy: starting client");
            say("udaddy: connecting");
            while (connections.size() < connectionCount) {
                connect(cm, cm.resolve(PortSpace.UDP, server, PORT, id -> id.setTypeOfService(typeOfService)));
            }
            sendAll("initiating data transfers");
            receiveAll();
        }
        step("data transfers complete");
    }

    @Override
    void received(CmConnection connection, Completion completion, int index) {
        if (server == null && index == 0) {
            if (!completion.hasImmediate()) {
                throw new Failure(connection.name() + " did not say where to answer; does it run udaddy?");
            }
            connection
                    .message()
                    .to(completion.replyAddress(), completion.immediate(), Q_KEY)
                    .immediate(connection.qpNumber());
        }
    }

    private void connect(Cm cm, CmId id) throws InterruptedException {
        CmConnection connection = add(cm, id);
        aim(connection, cm.connect(id, ConnectParameters.defaults()));
    }
}
