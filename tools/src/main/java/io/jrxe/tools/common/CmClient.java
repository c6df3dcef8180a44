package io.jrxe.tools.common;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.cma.PortSpace;
import java.time.Duration;
import java.util.function.Consumer;

/**
 * Connects to a server of rdma_cm. A jrxe server that finds UDP port 4791 taken uses the number of its rdma_cm port
 * instead, so that is tried as well if 4791 refuses or is silent. The first attempt goes on meanwhile, since a slow server
 * that had to start again might have spent its one accept.
 */
public record CmClient(Cm cm, PortSpace space, String server, int port, Consumer<CmId> options) {
    public static final Duration BEFORE_SECOND_ATTEMPT = Duration.ofMillis(500);
    public static final Duration SECOND_ATTEMPT = Duration.ofSeconds(2);

    /** A connection, and the event that told of it. */
    public record Established(CmConnection connection, CmEvent event) {}

    /** With room for so many messages of this size, each way. */
    public Established connect(int depth, int size, ConnectParameters parameters) throws InterruptedException {
        Host host = cm.host();
        CmConnection usual = new CmConnection(cm, cm.resolve(space, server, port, options), depth, size);
        usual.id().connect(parameters, Timeouts.FIRST_ANSWER);
        if (host.mayLookForServer() && !isUp(usual, BEFORE_SECOND_ATTEMPT)) {
            CmId id = cm.resolve(space, server, port, options.andThen(fresh -> fresh.setPeerUdpPort(port)));
            CmConnection other = new CmConnection(cm, id, depth, size);
            id.connect(parameters, SECOND_ATTEMPT);
            while (cm.peek(id, Timeouts.GLANCE) == null && !isUp(usual, Duration.ZERO)) {}
            if (isUp(other, Duration.ZERO)) {
                usual.close();
                host.foundServerAt(port);
                return new Established(other, cm.await(id, CmEvent.Type.ESTABLISHED));
            }
            other.close();
        }
        Established established = new Established(usual, cm.await(usual.id(), CmEvent.Type.ESTABLISHED));
        host.foundServerAt(host.serverUdpPort());
        return established;
    }

    private boolean isUp(CmConnection connection, Duration timeout) throws InterruptedException {
        CmEvent outcome = cm.peek(connection.id(), timeout);
        return outcome != null && outcome.type() == CmEvent.Type.ESTABLISHED;
    }
}
