package io.jrxe.tools.cm;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.cma.PortSpace;
import io.jrxe.tools.common.Cm;
import io.jrxe.tools.common.CmConnection;
import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.Numbers;
import io.jrxe.tools.common.OtherOptions;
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

    @Option(
            names = "-t",
            converter = Numbers.Strtol.class,
            paramLabel = "BYTE",
            description = "The client's IP type of service.")
    int typeOfService;

    @Option(
            names = {"-p", "-P"},
            paramLabel = "SPACE",
            description = "The port space: udp, or 0x111. The port is 7174.")
    @Nullable
    String space;

    @Override
    protected OtherOptions otherOptions() {
        return ignoringFormat();
    }

    @Override
    void test(Cm cm) throws InterruptedException {
        requireSpace("-p", space, "udp", "0x111", "0x0111", "273");
        Failure.requireRange("-t", typeOfService, 0, 255);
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
                CmId id = cm.resolve(PortSpace.UDP, server, PORT, fresh -> fresh.setTypeOfService(typeOfService));
                CmEvent found = connect(cm, id, ConnectParameters.defaults());
                aim(connections.get(connections.size() - 1), found);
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
}
