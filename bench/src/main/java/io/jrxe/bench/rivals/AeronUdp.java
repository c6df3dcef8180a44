package io.jrxe.bench.rivals;

import io.aeron.Aeron;
import io.aeron.ExclusivePublication;
import io.aeron.FragmentAssembler;
import io.aeron.Subscription;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import io.aeron.logbuffer.FragmentHandler;
import io.aeron.logbuffer.Header;
import io.jrxe.bench.run.Side;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.AgentInvoker;
import org.agrona.concurrent.NoOpLock;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Aeron over UDP with one CPU a side: the application's thread runs an embedded driver, which suits one CPU better than
 * any threaded mode. Datagrams are as large as loopback takes, and socket buffers as large as jrxe's.
 */
public final class AeronUdp {
    public static final List<String> JVM_OPTIONS = List.of(
            "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
            "--add-opens=java.base/java.util.zip=ALL-UNNAMED",
            "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
            "-Dagrona.disable.bounds.checks=true");

    private static final int PORT = 18600;
    private static final int STREAM = 1;
    private static final int FRAGMENTS_PER_POLL = 1024;

    private final Role role;
    private final AgentInvoker driver;
    private final Aeron client;
    private final ExclusivePublication out;
    private final Subscription in;
    private final UnsafeBuffer message;
    private final FragmentHandler assembler = new FragmentAssembler(this::onMessage);
    private long received;

    private AeronUdp(Role role) {
        this.role = role;
        MediaDriver media = MediaDriver.launch(new MediaDriver.Context()
                .aeronDirectoryName(System.getProperty("aeron.dir") + "/" + role.side())
                .threadingMode(ThreadingMode.INVOKER)
                .termBufferSparseFile(false)
                // The smallest term that takes the message, since it stays in the cache.
                .publicationTermBufferLength(
                        Math.max(1 << 20, 8 * role.workload().size()))
                .mtuLength(65_504)
                .socketRcvbufLength(4 << 20)
                .socketSndbufLength(4 << 20)
                .initialWindowLength(2 << 20));
        driver = media.sharedAgentInvoker();
        client = Aeron.connect(new Aeron.Context()
                .aeronDirectoryName(media.aeronDirectoryName())
                .useConductorAgentInvoker(true)
                .clientLock(NoOpLock.INSTANCE)
                .driverAgentInvoker(driver)
                .preTouchMappedMemory(true));
        in = client.addSubscription(channelTo(role.side()), STREAM);
        out = client.addExclusivePublication(channelTo(role.side().other()), STREAM);
        message = new UnsafeBuffer(ByteBuffer.allocateDirect(role.workload().size()));
    }

    public static void main(String[] arguments) throws IOException {
        Role role = Role.parse(arguments);
        AeronUdp end = new AeronUdp(role);
        role.meet();
        while (!end.in.isConnected() || !end.out.isConnected()) {
            end.work();
        }
        if (role.isClient() && role.workload().isPingPong()) {
            end.send();
        }
        // The side that measures ends its own process, and the other is then ended from outside.
        while (true) {
            end.step();
        }
    }

    private static String channelTo(Side side) {
        return "aeron:udp?endpoint=" + side.address() + ":" + PORT + "|interface=127.0.0.1";
    }

    private void step() {
        if (role.workload().isPingPong()) {
            if (receive() > 0) {
                if (role.isClient()) {
                    role.arrived(message.capacity());
                }
                send();
            }
        } else if (role.isClient()) {
            for (int i = role.workload().batch(); i > 0; i--) {
                send();
            }
        } else {
            long bytes = receive();
            if (bytes > 0) {
                role.arrived(bytes);
            }
        }
        work();
    }

    private long receive() {
        received = 0;
        in.poll(assembler, FRAGMENTS_PER_POLL);
        return received;
    }

    private void onMessage(DirectBuffer buffer, int offset, int length, Header header) {
        received += length;
    }

    private void send() {
        while (out.offer(message) < 0) {
            work();
        }
    }

    private void work() {
        driver.invoke();
        client.conductorAgentInvoker().invoke();
    }
}
