package io.jrxe.tools.demo;

import static io.jrxe.tools.common.Timeouts.FIRST_ANSWER;
import static io.jrxe.tools.common.Timeouts.SILENCE;

import io.jrxe.ucma.Endpoint;
import io.jrxe.ucma.EndpointListener;
import io.jrxe.ucma.EndpointOptions;
import io.jrxe.ucma.Endpoints;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.RemoteRegion;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Both ends of the link on an {@link Endpoint}. */
record EndpointLink(Endpoint server, RemoteRegion region) implements Link {

    /** Echoes one client's messages until the connection ends. WRITEs and READs need nothing from this thread. */
    static void serve(EndpointListener listener) throws InterruptedException {
        MemoryRegion region = listener.protectionDomain()
                .allocate(REGION_BYTES, Access.LOCAL_WRITE, Access.REMOTE_WRITE, Access.REMOTE_READ);
        Endpoint client = listener.nextRequest(SILENCE).accept(region.remote().toBytes());
        while (true) {
            client.send(client.receive(SILENCE).data(), SILENCE);
        }
    }

    static EndpointLink connect(Endpoints rdma, @Nullable InetAddress source, InetSocketAddress listener)
            throws InterruptedException {
        DeviceOptions own = rdma.connectionManager().rxe().deviceOptions();
        // A device without flows would look on port 4791 alone, which another program may have.
        boolean namesPort =
                own.standardOnly() || own.udpPort() != DeviceOptions.defaults().udpPort();
        EndpointOptions options = EndpointOptions.builder()
                .configureId(id -> {
                    if (namesPort) {
                        id.setPeerUdpPort(listener.getPort());
                    }
                    if (source != null) {
                        id.bind(new InetSocketAddress(source, 0));
                    }
                })
                .build();
        Endpoint server = rdma.connect(listener, options, FIRST_ANSWER);
        return new EndpointLink(server, RemoteRegion.readFrom(ByteBuffer.wrap(server.privateData())));
    }

    @Override
    public ByteBuffer echo(ByteBuffer message) throws InterruptedException {
        server.send(message, SILENCE);
        return server.receive(SILENCE).data();
    }

    @Override
    public void write(ByteBuffer from) throws InterruptedException {
        server.write(from, region, SILENCE);
    }

    @Override
    public void read(ByteBuffer into) throws InterruptedException {
        server.read(region, into, SILENCE);
    }
}
