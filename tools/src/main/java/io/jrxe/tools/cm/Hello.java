package io.jrxe.tools.cm;

import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.cma.PortSpace;
import io.jrxe.tools.common.Cm;
import io.jrxe.tools.common.CmConnection;
import io.jrxe.tools.common.Host;
import io.jrxe.tools.common.Tool;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** rdma_server and rdma_client: one message each way, and both disconnect. */
public final class Hello extends Tool {
    private static final int SIZE = 16;

    private final boolean serves;

    @Option(
            names = "-s",
            paramLabel = "ADDRESS",
            description = "The server's address (default: the server serves all, the client tries 127.0.0.1).")
    @Nullable
    String address;

    @Option(names = "-p", paramLabel = "PORT", description = "The rdma_cm port (default 7471).")
    int port = 7471;

    private Hello(boolean serves) {
        this.serves = serves;
    }

    public static Tool server() {
        return new Hello(true);
    }

    public static Tool client() {
        return new Hello(false);
    }

    @Override
    protected void run(Host host) throws InterruptedException {
        String name = serves ? "rdma_server" : "rdma_client";
        say("%s: start", name);
        Cm cm = Cm.open(host);
        CmConnection peer;
        if (serves) {
            host.preferDevice(address);
            cm.announce(cm.listen(PortSpace.TCP, port));
            peer = new CmConnection(cm, cm.awaitClient(), 1, SIZE);
            cm.accept(peer.id(), ConnectParameters.defaults());
            peer.receive();
            peer.send(SIZE);
        } else {
            CmId id = cm.resolve(PortSpace.TCP, address == null ? "127.0.0.1" : address, port, unchanged -> {});
            peer = cm.connect(id, 1, SIZE, ConnectParameters.defaults());
            peer.send(SIZE);
            peer.receive();
        }
        peer.flush();
        cm.disconnect(List.of(peer.id()));
        say("%s: end 0", name);
    }
}
