package io.jrxe.tools.cm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.cma.PortSpace;
import io.jrxe.tools.common.Cm;
import io.jrxe.tools.common.CmConnection;
import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.Host;
import io.jrxe.tools.common.OtherOptions;
import io.jrxe.tools.common.Size;
import io.jrxe.tools.common.Timeouts;
import io.jrxe.tools.common.Tool;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RemoteRegion;
import io.jrxe.verbs.SendRequest;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** rping: the server READs a text from the client and WRITEs it back. SENDs say where, and when. */
public final class Rping extends Tool {
    private static final int DEPTH = 16;
    private static final int MAX_CLIENTS = 256;
    private static final int FIRST_LETTER = 'A';
    private static final int LETTERS = 'z' - 'A' + 1;
    private static final ConnectParameters ONE_READ =
            ConnectParameters.defaults().withResponderResources(1).withInitiatorDepth(1);

    @Option(names = "-s", description = "Be the server.")
    boolean serves;

    @Option(names = "-c", description = "Be the client.")
    boolean connects;

    @Option(names = "-a", paramLabel = "ADDRESS", description = "The server's address. A server without it serves all.")
    @Nullable
    String address;

    @Option(names = "-I", paramLabel = "ADDRESS", description = "The client's own address, as --device.")
    @Nullable
    String source;

    @Option(names = "-p", paramLabel = "PORT", description = "The rdma_cm port (default 7174).")
    int port = 7174;

    @Option(
            names = "-S",
            paramLabel = "BYTES",
            converter = Size.class,
            description = "The size of a ping (default 64).")
    int size = 64;

    @Option(names = "-C", paramLabel = "COUNT", description = "How many pings (default 0: until Ctrl-C).")
    int count;

    @Option(names = "-v", description = "Print each ping.")
    boolean verbose;

    @Option(names = "-V", description = "Check that each ping comes back unchanged.")
    boolean validates;

    @Option(names = "-P", description = "Serve any number of clients, until Ctrl-C.")
    boolean persistent;

    @Override
    protected OtherOptions otherOptions() {
        return new OtherOptions().ignore("the packets are the same, and --pcap shows them", "-d -q -t=");
    }

    @Override
    protected void run(Host host) throws InterruptedException {
        if (serves == connects) {
            throw new Failure("give -s to be the server, or -c to be the client");
        }
        Failure.requireRange("-S", size, 23, 65535);
        Failure.requireRange("-C", count, 0, Integer.MAX_VALUE);
        host.preferDevice(serves ? address : source);
        Cm cm = Cm.open(host);
        if (serves) {
            listen(cm);
        } else if (address == null) {
            throw new Failure("a client needs -a, the server's address");
        } else {
            ping(cm, cm.resolve(PortSpace.TCP, address, port, unchanged -> {}));
        }
    }

    private void ping(Cm cm, CmId resolved) throws InterruptedException {
        CmConnection server = cm.connect(resolved, DEPTH, Descriptor.LENGTH, ONE_READ);
        MemoryRegion text = server.domain().allocate(size, Access.REMOTE_READ);
        MemoryRegion echo = server.domain().allocate(size, Access.LOCAL_WRITE, Access.REMOTE_WRITE);
        for (long round = 0; count == 0 || round < count; round++) {
            compose(text.buffer(), round);
            for (MemoryRegion region : List.of(text, echo)) {
                Descriptor.encode(region.remote(), server.outgoing());
                server.send(Descriptor.LENGTH);
                server.receive();
            }
            if (validates && !text.buffer().equals(echo.buffer())) {
                throw new Failure("data mismatch: ping " + round + " came back changed at byte "
                        + text.buffer().mismatch(echo.buffer()));
            }
            show("ping data: ", echo.buffer());
        }
        cm.disconnect(List.of(server.id()));
    }

    private void listen(Cm cm) throws InterruptedException {
        CmId listener = cm.listen(PortSpace.TCP, port);
        cm.announce(listener);
        if (!persistent) {
            CmId id = cm.awaitClient();
            listener.close();
            serve(cm, id);
            return;
        }
        ExecutorService threads = new ThreadPoolExecutor(
                0, MAX_CLIENTS, 1, TimeUnit.MINUTES, new SynchronousQueue<>(), task -> new Thread(task, "jrxe-rping"));
        try {
            while (true) {
                CmId id = cm.awaitClient();
                Cm own = cm.migrate(List.of(id));
                try {
                    threads.execute(() -> serveOneOfMany(own, id));
                } catch (RejectedExecutionException e) {
                    err().println("rping: refused a client, because " + MAX_CLIENTS + " are being served");
                    own.close();
                }
            }
        } finally {
            threads.shutdownNow();
            threads.awaitTermination(1, TimeUnit.SECONDS);
        }
    }

    private void serveOneOfMany(Cm cm, CmId id) {
        try (cm) {
            serve(cm, id);
        } catch (Failure | RdmaException e) {
            err().println("rping: " + e.getMessage());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void serve(Cm cm, CmId id) throws InterruptedException {
        try (CmConnection client = new CmConnection(cm, id, DEPTH, Descriptor.LENGTH)) {
            MemoryRegion text = client.domain().allocate(size, Access.LOCAL_WRITE);
            SendRequest request = new SendRequest();
            cm.accept(id, ONE_READ);
            for (Completion ping = client.receiveUnlessEnded(); ping != null; ping = client.receiveUnlessEnded()) {
                RemoteRegion from = Descriptor.decode(client.incoming(), ping.length(), size);
                client.perform(request.read(from).local(text, 0, from.length()));
                ByteBuffer read = text.buffer().limit((int) from.length());
                show("server ping data: ", read);
                client.send(Descriptor.LENGTH);
                long length = client.receive().length();
                RemoteRegion to = Descriptor.decode(client.incoming(), length, Integer.MAX_VALUE);
                client.perform(request.write(to).local(text, 0, Math.min(textLength(read) + 1, read.limit())));
                client.send(Descriptor.LENGTH);
            }
            cm.awaitDisconnects(List.of(id), Timeouts.CLOSE);
            err().println("server DISCONNECT EVENT...");
        }
    }

    private void show(String label, ByteBuffer text) {
        if (verbose) {
            out().println(label + ISO_8859_1.decode(text.slice(0, textLength(text))));
        }
    }

    private static void compose(ByteBuffer text, long round) {
        byte[] heading = ("rdma-ping-" + round + ": ").getBytes(ISO_8859_1);
        text.put(heading, 0, Math.min(heading.length, text.limit()));
        for (long letter = round; text.hasRemaining(); letter++) {
            text.put((byte) (FIRST_LETTER + letter % LETTERS));
        }
        text.put(text.limit() - 1, (byte) 0);
    }

    private static int textLength(ByteBuffer text) {
        int length = 0;
        while (length < text.limit() && text.get(length) != 0) {
            length++;
        }
        return length;
    }
}
