package io.jrxe.tools.cm;

import static java.util.Objects.requireNonNullElse;

import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.cma.PortSpace;
import io.jrxe.tools.common.Cm;
import io.jrxe.tools.common.CmConnection;
import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.Numbers;
import io.jrxe.tools.common.OtherOptions;
import io.jrxe.tools.common.Timeouts;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** ucmatose: the server sends on every connection, the client answers, and the server disconnects. */
public final class Ucmatose extends MessageTool {
    private static final ConnectParameters PARAMETERS = ConnectParameters.defaults()
            .withResponderResources(1)
            .withInitiatorDepth(1)
            .withRetryCount(5);

    @Option(names = "-s", paramLabel = "ADDRESS", description = "The server to connect to. Without it, be the server.")
    @Nullable
    String server;

    @Option(names = "-p", paramLabel = "PORT", description = "The rdma_cm port (default 7471).")
    int port = 7471;

    @Option(
            names = "-t",
            converter = Numbers.Strtol.class,
            paramLabel = "BYTE",
            description = "The client's IP type of service.")
    int typeOfService;

    @Option(
            names = "-a",
            converter = Numbers.Strtol.class,
            paramLabel = "CODE",
            description = "The ACK timeout, 4.096 us * 2^CODE.")
    @Nullable
    Integer ackTimeout;

    @Option(names = "-m", description = "Migrate the connections to another event file before they end.")
    boolean migrates;

    @Option(names = "-P", paramLabel = "SPACE", description = "The port space: tcp.")
    @Nullable
    String space;

    @Override
    protected OtherOptions otherOptions() {
        return ignoringFormat();
    }

    @Override
    void test(Cm cm) throws InterruptedException {
        requireSpace("-P", space, "tcp");
        Failure.requireRange("-t", typeOfService, 0, 255);
        Failure.requireRange("-a", requireNonNullElse(ackTimeout, 0), 0, 31);
        if (server == null) {
            serve(cm);
        } else {
            connect(cm, server);
        }
    }

    private void serve(Cm cm) throws InterruptedException {
        say("cmatose: starting server");
        CmId listener = cm.listen(PortSpace.TCP, port);
        configure(listener);
        acceptAll(cm, listener, PARAMETERS);
        sendAll("initiating data transfers");
        step("completing sends");
        flushAll();
        receiveAll();
        step("data transfers complete");
        say("cmatose: disconnecting");
        migrateIfAsked(cm).disconnect(ids());
        say("disconnected");
    }

    private void connect(Cm cm, String server) throws InterruptedException {
        say("cmatose: starting client");
        say("cmatose: connecting");
        while (connections.size() < connectionCount) {
            connect(cm, cm.resolve(PortSpace.TCP, server, port, this::configure), PARAMETERS);
        }
        receiveAll();
        sendAll("sending replies");
        flushAll();
        step("data transfers complete");
        if (!migrateIfAsked(cm).awaitDisconnects(ids(), Timeouts.SILENCE)) {
            throw Timeouts.silence(connections.get(0), Timeouts.SILENCE);
        }
    }

    private Cm migrateIfAsked(Cm cm) {
        if (!migrates) {
            return cm;
        }
        say("migrating to new event channel");
        return cm.migrate(ids());
    }

    private List<CmId> ids() {
        return connections.stream().map(CmConnection::id).toList();
    }

    private void configure(CmId id) {
        id.setTypeOfService(typeOfService);
        if (ackTimeout != null) {
            id.setAckTimeout(ackTimeout);
        }
    }
}
